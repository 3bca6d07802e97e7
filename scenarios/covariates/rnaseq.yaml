# Raw read counts of random expressed genes in 129 people (Montgomery et al. 2010, Pickrell et al. 2010).
_target_: knockbench.DataFile
folder: null
file: rnaseq/counts.csv.gz
n: null
p: 500
present: 0.9
design_seed: null
