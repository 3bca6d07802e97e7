# A fifth of the columns, all of one sign. The amplitude is their sum's standard deviation.
_target_: knockbench.Planted
k: 0 # density takes its place
shape: linear
signs: same
normal_scores: true
confounding: 0.0
standardised: false
support: random
support_seed: null
density: 0.2
sizes: equal
scale: sd
amplitude_spread: 0.0
baseline_spread: 0.0
