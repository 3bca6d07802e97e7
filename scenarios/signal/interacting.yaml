# Products of pairs of normal scores, beside their own linear effects.
_target_: knockbench.Interacting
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
scale: coefficient
amplitude_spread: 0.0
baseline_spread: 0.0
pair: 0.7
main: 0.4
