# Counts of minor alleles, in linkage with their neighbours.
_target_: knockbench.Genotypes
n: 600
p: 200
rho: 0.9
rarest: 0.05
design_seed: null
