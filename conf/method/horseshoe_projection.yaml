description: "The smallest projection of a horseshoe fit that predicts about as well (ignores the FDR target)"
label: Horseshoe projection
_target_: knockbench.HorseshoeProjection
prior: regularised
par_ratio: 0.2
chains: 1
draws: 200
warmup: 60
folds: 5
max_size: 100
negligible: 4.0
