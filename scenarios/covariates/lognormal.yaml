# The exponential of AR(1) columns.
_target_: knockbench.LogNormal
n: 100
p: 100
rho: 0.3
design_seed: null
