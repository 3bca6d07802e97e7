# Shared factors with uneven loadings, and any modules.
_target_: knockbench.Factor
n: 300
p: 200
factors: 3
loading: 0.6
gamma_shape: null
modules: 0
design_seed: null
