# Proteins in 425 ovarian tumours (TCGA Research Network).
_target_: knockbench.DataFile
folder: null
file: proteins/proteins.csv.gz
n: null
p: null
design_seed: null
