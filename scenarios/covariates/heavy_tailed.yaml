# Multivariate t rows with AR(1) correlations.
_target_: knockbench.HeavyTailed
n: 300
p: 200
rho: 0.3
df: 4.0
design_seed: null
