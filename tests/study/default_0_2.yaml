name: old
title: What the lasso picks (Ohlssen 2020)
description: 'The talk''s opening example: which true and false variables the lasso
  picks'
replications: 1
precision: null
fdr: 0.2
seed: 0
tolerance: 0.05
time_limit: null
metrics: []
figure:
  kind: picks
table: {}
config_dir: []
sweep: {}
scenarios:
- name: equicorrelated
  scenario: equicorrelated
  settings:
    covariates:
      _target_: knockbench.Equicorrelated
      'n': 60
      p: 12
      rho: 0.5
      divide_by_n: true
      design_seed: null
    signal:
      _target_: knockbench.Planted
      k: 2
      shape: linear
      signs: same
      normal_scores: false
      confounding: 0.0
      standardised: false
      support: random
      support_seed: null
      density: null
      k_spread: 0
      sizes: equal
      scale: coefficient
      amplitude_spread: 0.0
      baseline_spread: 0.0
    outcome:
      _target_: knockbench.Gaussian
      noise: 1.0
    description: The talk's trial pool with equicorrelated covariates
    label: Equicorrelated trial
    amplitudes:
    - 1.5
methods:
- name: knockoff_consensus
  method: knockoff_consensus
  settings:
    description: 'The default: a Bayesian sparse model in which every variable must
      beat knockoffs of itself'
    label: Consensus knockoffs
    _target_: knockbench.ConsensusMethod
    draws: auto
    copies: auto
    sweeps: 120
    clusters: null
