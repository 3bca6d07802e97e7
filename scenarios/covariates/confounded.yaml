# A share of the columns correlate rho with an adjustment covariate.
_target_: knockbench.Confounded
n: 300
p: 200
rho: 0.9
share: 0.2
design_seed: null
