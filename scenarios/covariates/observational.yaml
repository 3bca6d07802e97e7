# AR(1) markers, of which the deciders sway who is treated.
_target_: knockbench.Observational
n: 1000
p: 50
rho: 0.3
deciders: [10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
preference: 0.7
design_seed: null
