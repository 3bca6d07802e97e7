description: "The default with each rule of its outcome model left out in turn, on the same data sets"
title: "What each rule of the default is worth"
figure: leaderboard
fdr: 0.1
replications: 40
table: {reference: knockoff_consensus}

# Each rule is removed on the kind of outcome that calls it into play.
scenarios:
  - cytology_curved
  - lymphoma_dense
  - count_outlier
  - {scenario: observational, n: 500}
  - {scenario: count_outlier, name: widening, label: Widening noise, n: 300, p: 40, rho: 0.6, k: 5, outcome: heteroscedastic, amplitudes: [0.5]}
  - {scenario: count_outlier, name: gross, label: Gross outliers, n: 300, p: 40, rho: 0.6, k: 5, outcome: outliers, outlier_size: 200.0}
  - {scenario: count_outlier, name: heavy, label: Heavy tails, n: 300, p: 40, rho: 0.6, k: 5, outcome: student, noise_df: 2.2, amplitudes: [0.12]}
  - {scenario: count_outlier, name: overdispersed, label: Overdispersed counts, n: 400, p: 40, rho: 0.6, k: 5, outcome: overdispersed, mean_count: 50.0, excess: 10.0, amplitudes: [0.8]}
  - {scenario: count_outlier, name: separable, label: Separable classes, n: 150, p: 100, rho: 0.6, k: 3, outcome: threshold, amplitudes: [1]}

methods:
  - knockoff_consensus
  - {method: knockoff_consensus, name: no_link, label: No link, without: [link], scenarios: [cytology_curved]}
  - {method: knockoff_consensus, name: no_spread, label: No spread, without: [spread], scenarios: [widening]}
  - {method: knockoff_consensus, name: no_widening, label: No ranks for widening, without: [widening], scenarios: [widening]}
  - {method: knockoff_consensus, name: no_sandwich, label: No sandwich, without: [sandwich], scenarios: [cytology_curved, observational]}
  - {method: knockoff_consensus, name: no_tails, label: No heavy tails, without: [tails], scenarios: [heavy]}
  - {method: knockoff_consensus, name: no_ranks, label: No ranks for outliers, without: [ranks], scenarios: [gross]}
  - {method: knockoff_consensus, name: no_outliers, label: No cap on counts, without: [outliers], scenarios: [count_outlier, overdispersed]}
  - {method: knockoff_consensus, name: no_quasi, label: No quasi-likelihood, without: [quasi], scenarios: [overdispersed]}
  - {method: knockoff_consensus, name: no_separation, label: No rule for separation, without: [separation], scenarios: [separable]}
  - {method: knockoff_consensus, name: no_bends, label: No prognostic cubic, without: [bends], scenarios: [observational]}
  - {method: knockoff_consensus, name: no_background, label: No background, without: [background], scenarios: [lymphoma_dense]}
