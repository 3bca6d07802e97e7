# Numeric, binary, categorical and heavily tied columns.
_target_: knockbench.Mixed
n: 300
p: 100
rho: 0.5
design_seed: null
