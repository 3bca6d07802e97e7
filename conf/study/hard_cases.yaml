description: "The default method with few columns, a confounder, and markers of treatment effect"
title: "The default method in harder cases"
figure: leaderboard
replications: 200
scenarios:
  - {scenario: ar1_linear, name: few_columns, label: Few columns, p: 50, amplitudes: [0.2]}
  - {scenario: confounded, amplitudes: [0.3]}
  - {scenario: trial_predictive, amplitudes: [0.2, 0.4]}
methods: [knockoff_consensus, knockoff_adaptive, knockoff_predictive]
