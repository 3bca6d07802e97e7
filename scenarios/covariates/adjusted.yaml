# AR(1) columns, of which a share follow a curve or steps of an adjuster.
_target_: knockbench.Adjusted
n: 1000
p: 40
rho: 0.0
acts_by: curve
share: 0.5
loading: 0.7
design_seed: null
