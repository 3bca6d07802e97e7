# A sum of random regression trees on k columns. The amplitude is its standard deviation.
_target_: knockbench.Trees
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
scale: sd
amplitude_spread: 0.0
baseline_spread: 0.0
depth: 3
