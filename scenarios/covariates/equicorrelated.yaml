# Gaussian columns of which every pair has correlation rho.
_target_: knockbench.Equicorrelated
n: 300
p: 2000
rho: 0.5
divide_by_n: false
design_seed: null
