# Skewed measurements, and noisy ratios, sums, maxima and flags of them.
_target_: knockbench.Derived
n: 2000
p: 32
rho: 0.4
derived_share: 0.5
blur: 0.15
design_seed: null
