description: "The linear study of Ren and Barber (2024): one draw of knockoffs, and 50 derandomised"
title: "The linear study of Ren and Barber (2024)"
fdr: 0.1
figure: leaderboard
replications: 40
# One of the paper's amplitudes, since derandomising takes 50 fits.
amplitudes: [4]
scenarios: [ren_barber]
methods:
  - &one_draw
    name: one_draw
    label: One draw
    _target_: knockbench.KnockoffMethod
    sampler: {_target_: knockbench.GaussianSampler, s: sdp, covariance: "true"}
    statistic: {_target_: knockbench.LassoCoefficient, folds: 5}
  - {<<: *one_draw, name: derandomised, label: Derandomised, draws: 50, derandomise: true}
