# A link around the standardised sum of k normal scores.
_target_: knockbench.SingleIndex
k: 10
shape: linear
signs: same
normal_scores: true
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
link: exp
