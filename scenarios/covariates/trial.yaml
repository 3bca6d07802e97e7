# AR(1) markers and a randomised treatment.
_target_: knockbench.Trial
n: 1000
p: 100
rho: 0.3
arms: 2
design_seed: null
