description: "The default method on five kinds of signal planted in an expression matrix (scenario.path=FILE)"
title: "The default method on real covariates"
figure: leaderboard
replications: 100
scenarios:
  - {scenario: table, name: linear, label: Linear, amplitudes: [0.6]}
  - {scenario: table, name: same_sign, label: "Many of one sign", k: 40, signs: same, amplitudes: [0.3]}
  - {scenario: table, name: squared, label: Squared, shape: squared, amplitudes: [0.4]}
  - {scenario: table, name: survival, label: Survival, outcome: survival, amplitudes: [0.8]}
  - {scenario: table, name: no_signal, label: "No signal", k: 0, amplitudes: [0]}
methods: [knockoff_consensus, knockoff_adaptive]
