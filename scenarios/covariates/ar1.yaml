# Gaussian columns with correlation rho^|i - j|.
_target_: knockbench.Autoregressive
n: 300
p: 2000
rho: 0.3
divide_by_n: false
design_seed: null
