# k large effects and many small ones, all true. The amplitude is its standard deviation.
_target_: knockbench.Polygenic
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
background: 0.3
background_variance: 1.0
