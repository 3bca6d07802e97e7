description: "Our methods and their rivals, at their defaults, on simulated covariates and the global null"
title: "Who keeps the FDR, and who has the power"
figure: leaderboard

# Each amplitude is one at which the methods differ.
scenarios:
  - {scenario: ar1_linear, amplitudes: [0.2, 0.3]}
  - {scenario: ar1_squared, amplitudes: [0.2]}
  - {scenario: weibull_cox, amplitudes: [0.4]}
  - {scenario: lognormal, amplitudes: [0.2]}
  - {scenario: equicorrelated, amplitudes: [3]}
  - {scenario: trial_ar1, amplitudes: [3]}
  - {scenario: trial_independent, amplitudes: [2]}
  - {scenario: ar1_binary, amplitudes: [0.8]}
  - {scenario: ar1_count, amplitudes: [0.2]}
  - {scenario: mixed, amplitudes: [0.2]}
  - {scenario: blocks, amplitudes: [0.2]}
  - {scenario: confounded, amplitudes: [0.3]}
  - {scenario: trial_predictive, amplitudes: [0.2]}
  - student_chain
  - global_null

# The replications were fixed before the run, for about an hour of one core. In simulations of the verdict, a
# method exactly at its target is "held" 19 times in 20 after 300 if it finds most signals, and every second
# time after 400 if it often finds none. Under the global null, where the FDP is 0 or 1, it takes 2,000. Quick
# methods that aim at the FDR get that, and the default, which stays a little below its target, 160. Those
# that ignore the target need few to show a violation. The slow ones share the time that is left, on the
# scenarios where they could win or are known to fail: that shows their power and gross failures, but seldom
# "held".
replications: 2000
methods:
  - {method: knockoff_consensus, replications: {default: 160, global_null: 800}}
  - {method: knockoff_adaptive, replications: {default: 30, global_null: 200}}
  - {method: spike_slab, replications: 20}
  - {method: knockoff_predictive, scenarios: [trial_predictive], replications: 50}
  - {method: knockoff_lcd, replications: &enough {default: 300, global_null: 2000}}
  - {method: knockoff_fixed_x, replications: *enough}
  - {method: regression_bh, replications: *enough}
  - {method: bh_screening, replications: *enough}
  - {method: by_screening, replications: 200} # these two stay far below their target
  - {method: holm_screening, replications: 100}
  - {method: knockoff_boosting, replications: 60}
  - {method: knockoff_forest, replications: 20}
  - {method: knockoff_lightgbm, replications: 20}
  - {method: knockoff_unscreened, replications: 15}
  - {method: knockoff_model_free, replications: 4}
  - {method: knockoff_drs, scenarios: [lognormal, global_null], replications: 15}
  - method: horseshoe # a linear model, left out of the two large scenarios with squared effects
    scenarios: [ar1_linear, lognormal, equicorrelated, trial_ar1, trial_independent, ar1_binary, ar1_count, mixed,
                blocks, confounded, global_null]
    replications: 6
  - {method: horseshoe_projection, scenarios: [lognormal, trial_ar1, ar1_count, mixed, blocks, global_null], replications: 6}
  - {method: knockoff_metropolised, scenarios: [student_chain], replications: 200}
  - {method: knockoff_deep, scenarios: [student_chain, lognormal], replications: 10}
  - {method: permutation_lasso, replications: 50}
  - {method: lasso_cv, replications: 50}
  - {method: elastic_net_cv, replications: 50}
  - {method: stability_selection, replications: 10}
  - {method: data_splitting, replications: {default: 4, global_null: 40}}
  - {method: susie, replications: 10}
  - {method: abess, replications: 4}
  - {method: trex, scenarios: [ar1_linear, lognormal, equicorrelated, trial_ar1], replications: 4}
  - {method: debiased_lasso, scenarios: [lognormal, equicorrelated, trial_ar1, ar1_binary], replications: 4}
  - {method: dcrt, scenarios: [trial_ar1, mixed], replications: 4}
  - {method: ipss, scenarios: [ar1_squared, lognormal], replications: 4}
  - {method: knockpy_mlr, scenarios: [lognormal, trial_ar1], replications: 4}
  - {method: boruta, scenarios: [lognormal], replications: 4}
