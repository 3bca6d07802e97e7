# Independent blocks of correlated columns, given to the methods as groups.
_target_: knockbench.Blocks
n: 300
p: 500
rho: 0.9
size: 5
grouped: true
design_seed: null
