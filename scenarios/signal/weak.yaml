# Linear in normal scores, with b = amplitude / sqrt(n). An amplitude of 4 is barely detectable.
_target_: knockbench.Planted
k: 10
shape: linear
signs: random
normal_scores: true
confounding: 0.0
standardised: false
support: random
support_seed: null
density: null
k_spread: 0
sizes: equal
scale: root_n
amplitude_spread: 0.0
baseline_spread: 0.0
