# Several rows for each subject, alike in their covariates.
_target_: knockbench.Visits
n: 600
p: 100
rho: 0.0
visits: 4
likeness: 0.807
design_seed: null
