# Random genes in 361 melanomas (TCGA Research Network 2015).
_target_: knockbench.DataFile
folder: null
file: melanoma/expression.csv.gz
n: null
p: 500
design_seed: null
