# AR(1) columns with values missing at random. The outcome is drawn from the complete ones.
_target_: knockbench.Incomplete
n: 600
p: 60
rho: 0.7
missing_share: 0.25
dependence: 0.0
design_seed: null
