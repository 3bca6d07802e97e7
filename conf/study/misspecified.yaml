description: "Methods on planted outcomes that no method's model contains"
title: "Outside every model: who keeps the FDR"
figure: leaderboard
fdr: 0.1
replications: 40

scenarios:
  - derived_labs
  - {scenario: derived_labs, name: trees, label: Trees, signal: trees}
  - {scenario: derived_labs, name: rules, label: Rules, signal: rules}
  - {scenario: derived_labs, name: maxima, label: Maxima, signal: maxima}
  - {scenario: derived_labs, name: subtypes, label: Subtypes, signal: subtypes}
  - {scenario: derived_labs, name: polygenic, label: Polygenic, signal: polygenic}
  - {scenario: derived_labs, name: spread, label: Spread only, signal: linear, normal_scores: true, outcome: spread, amplitudes: [0.3]}
  - {scenario: derived_labs, name: crossing_hazards, label: Crossing hazards, signal: linear, normal_scores: true, outcome: crossing_hazards, amplitudes: [0.3]}
  - {scenario: derived_labs, name: zero_inflated, label: Extra zeros, signal: linear, normal_scores: true, outcome: zero_inflated, amplitudes: [0.3]}
  - {scenario: derived_labs, name: outliers, label: Gross outliers, signal: linear, normal_scores: true, outcome: outliers, amplitudes: [0.3]}
  - count_outlier
  - curved_adjuster
  - stepped_adjuster
  - matched_pairs

methods: [knockoff_consensus, knockoff_lcd, regression_bh]
