# The sum of b x^2 over k random columns.
_target_: knockbench.Planted
k: 10
shape: squared
signs: random
normal_scores: false
confounding: 0.0
standardised: false
support: random
support_seed: null
density: null
k_spread: 0
sizes: equal
scale: coefficient
amplitude_spread: 0.0
baseline_spread: 0.0
