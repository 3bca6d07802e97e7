description: "The linear study of Ren and Barber (2024): one draw of knockoffs, and 50 derandomised"
title: "The linear study of Ren and Barber (2024)"
fdr: 0.1
# Fixed before the run. One draw has as many data sets as the paper; derandomising costs 50 times as much.
replications: 100
scenarios: [{scenario: ren_barber, amplitudes: [3, 4, 5, 6]}]
methods:
  - &one_draw
    name: one_draw
    label: One draw
    _target_: knockbench.KnockoffMethod
    sampler: {_target_: knockbench.GaussianSampler, s: sdp, covariance: "true"}
    statistic: {_target_: knockbench.LassoCoefficient, folds: 5}
  - {<<: *one_draw, name: derandomised, label: Derandomised, draws: 50, derandomise: true, replications: 4}
