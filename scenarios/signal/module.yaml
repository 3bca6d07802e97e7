# Half of a hub's closest correlates, all pulling one way. The amplitude is their sum's standard deviation.
_target_: knockbench.Module
k: 10
shape: linear
signs: same
normal_scores: true
confounding: 0.0
standardised: false
density: null
k_spread: 0
sizes: equal
scale: sd
amplitude_spread: 0.0
baseline_spread: 0.0
