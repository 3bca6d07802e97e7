# Gaussian rows whose covariance is written out.
_target_: knockbench.GivenCovariance
n: 300
matrix: null
design_seed: null
