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
  - {scenario: ar1_linear, name: widening, label: Curved with widening noise, p: 40, rho: 0.6, k: 5, signal: curved, outcome: heteroscedastic, widening: 0.7, noise: 3.0, amplitudes: [1]}
  - {scenario: ar1_linear, name: narrowing, label: Narrowing noise, p: 40, rho: 0.6, k: 5, outcome: heteroscedastic, widening: -1.0, amplitudes: [0.12]}
  - {scenario: ar1_linear, name: extreme, label: Noisy extreme rows, covariates: heavy_tailed, n: 1000, p: 40, rho: 0.0, k: 1, signal: curved, scale: sd, outcome: spread, amplitudes: [1.4]}
  - {scenario: ar1_linear, name: gross, label: Gross outliers, p: 40, rho: 0.6, k: 5, outcome: outliers, outlier_size: 1000000.0, amplitudes: [0.35]}
  - {scenario: ar1_linear, name: heavy, label: Heavy tails, p: 40, rho: 0.6, k: 5, outcome: student, noise_df: 2.2, amplitudes: [0.1]}
  - {scenario: ar1_linear, name: floor, label: A floor, p: 40, rho: 0.6, k: 5, outcome: floored, floor_share: 0.8, amplitudes: [0.5]}
  - {scenario: ar1_linear, name: overdispersed, label: Overdispersed counts, p: 40, rho: 0.6, k: 5, outcome: overdispersed, mean_count: 50.0, excess: 10.0, amplitudes: [0.8]}
  - {scenario: ar1_linear, name: separable, label: Separable classes, n: 100, p: 300, rho: 0.6, k: 1, outcome: threshold, amplitudes: [1]}
  - {scenario: genotype_chain, name: decisive, label: A decisive genotype, n: 100, p: 300, k: 1, outcome: threshold, amplitudes: [1]}
  - {scenario: curved_adjuster, name: crossing, label: Crossing hazards, n: 1600, p: 20, k: 1, outcome: crossing_hazards, amplitudes: [1.6]}
  - {scenario: ar1_linear, name: common, label: A curve in a common factor, covariates: equicorrelated, n: 500, p: 100, rho: 0.6, k: 10, signal: curved, scale: sd, outcome: crossing_hazards, amplitudes: [1.2]}

# One chain is enough to compare the rules.
methods:
  - {method: knockoff_consensus, draws: 1, label: All rules}
  - {method: knockoff_consensus, draws: 1, name: no_link, label: No link, without: [link], scenarios: [cytology_curved]}
  - {method: knockoff_consensus, draws: 1, name: no_spread, label: No spread, without: [spread], scenarios: [widening, narrowing]}
  - {method: knockoff_consensus, draws: 1, name: no_extremes, label: No noisier extremes, without: [extremes], scenarios: [extreme]}
  - {method: knockoff_consensus, draws: 1, name: no_sandwich, label: No sandwich, without: [sandwich], scenarios: [cytology_curved]}
  - {method: knockoff_consensus, draws: 1, name: no_tails, label: No heavy tails, without: [tails], scenarios: [heavy]}
  - {method: knockoff_consensus, draws: 1, name: no_ranks, label: No ranks for outliers, without: [ranks], scenarios: [gross]}
  - {method: knockoff_consensus, draws: 1, name: no_floor, label: No classes for a floor, without: [floor], scenarios: [floor]}
  - {method: knockoff_consensus, draws: 1, name: no_outliers, label: No cap on counts, without: [outliers], scenarios: [count_outlier]}
  - {method: knockoff_consensus, draws: 1, name: no_quasi, label: No quasi-likelihood, without: [quasi], scenarios: [overdispersed]}
  - {method: knockoff_consensus, draws: 1, name: no_separation, label: No rule for separation, without: [separation], scenarios: [separable, decisive]}
  - {method: knockoff_consensus, draws: 1, name: no_background, label: No background, without: [background], scenarios: [lymphoma_dense]}
  - {method: knockoff_consensus, draws: 1, name: no_varying, label: No varying effects, without: [varying], scenarios: [crossing]}
  - {method: knockoff_consensus, draws: 1, name: no_factors, label: No curves in factors, without: [factors], scenarios: [common]}
