# The sum of b exp(-x^2) over k random standardised columns.
_target_: knockbench.Planted
k: 10
shape: bump
signs: same
normal_scores: false
confounding: 0.0
standardised: true
support: random
support_seed: null
density: null
k_spread: 0
sizes: equal
scale: coefficient
amplitude_spread: 0.0
baseline_spread: 0.0
