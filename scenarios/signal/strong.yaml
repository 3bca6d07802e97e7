# Linear in the standardised columns, outliers and all. An amplitude of 1 is strong.
_target_: knockbench.Planted
k: 10
shape: linear
signs: random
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
