# Gaussian rows whose covariance is in a CSV file.
_target_: knockbench.GivenCovariance
n: 300
path: null
design_seed: null
