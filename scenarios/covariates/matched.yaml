# AR(1) columns in small matched sets, given as strata.
_target_: knockbench.Matched
n: 600
p: 20
rho: 0.0
set_size: 2
likeness: 0.3
exposed: null
design_seed: null
