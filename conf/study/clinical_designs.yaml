description: "The default method on missing values, repeated visits, pooled trials and more outcome types"
title: "Clinical designs: who keeps the FDR, and who has the power"
figure: leaderboard
fdr: 0.1
replications: 100

# At the scenarios' own amplitudes nearly every signal is found. At these about half are, so that a method can
# lose power, and its errors come near its target.
scenarios:
  - {scenario: missing_at_random, amplitudes: [0.25]}
  - {scenario: visits, amplitudes: [0.16]}
  - {scenario: observational, amplitudes: [0.3]}
  - {scenario: pooled_trials, amplitudes: [0.24]}
  - {scenario: ar1_multiclass, amplitudes: [0.3]}
  - {scenario: ar1_ordinal, amplitudes: [0.32]}
  - {scenario: start_stop, amplitudes: [0.3]}
  - {scenario: competing_risks, amplitudes: [0.22]}
  - {scenario: sequencing_depth, amplitudes: [0.2]}
methods:
  - knockoff_consensus
  - knockoff_lcd
  - regression_bh
  - {method: knockoff_predictive, scenarios: [observational]}
