description: "The quick methods, at their defaults, on simulated covariates and the global null"
title: "Who keeps the FDR, and who has the power"
figure: leaderboard

# Every method gets the same data sets. With 120, a method somewhat below its target is "held"; one exactly at
# its target needs about 300. The study slow_rivals has the methods that cannot afford so many.
replications: 120

# Each amplitude is one at which the methods differ.
scenarios:
  - {scenario: ar1_linear, amplitudes: [0.3]}
  - {scenario: ar1_squared, amplitudes: [0.2]}
  - {scenario: weibull_cox, amplitudes: [0.4]}
  - {scenario: ar1_binary, amplitudes: [0.8]}
  - {scenario: blocks, amplitudes: [0.2]}
  - global_null

methods:
  - knockoff_consensus
  - knockoff_lcd
  - knockoff_boosting
  - bootstrap_lasso
  - stability_selection
  - lasso_cv
  - bh_screening
