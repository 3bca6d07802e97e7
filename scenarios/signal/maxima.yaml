# A sum of maxima of k normal scores. The amplitude is its standard deviation.
_target_: knockbench.Maxima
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
among: 3
