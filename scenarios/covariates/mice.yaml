# Every fourth marker of a random stretch of the genome, in related mice (Valdar et al. 2006).
_target_: knockbench.DataFile
folder: null
file: mice/genotypes.csv.gz
n: 600
p: 300
stride: 4
design_seed: null
