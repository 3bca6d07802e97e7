# Proportions that sum to 1, with zeros for rare parts.
_target_: knockbench.Compositional
n: 300
p: 200
rho: 0.3
unevenness: 1.5
reads: 1000
design_seed: null
