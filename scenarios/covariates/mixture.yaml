# AR(1) columns in unlabelled subpopulations.
_target_: knockbench.Mixture
n: 300
p: 200
rho: 0.3
components: 3
separation: 1.0
design_seed: null
