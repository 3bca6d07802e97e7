name: stress_default
title: Consensus knockoffs in the worst settings of a search
description: ''
replications: 254
precision: null
fdr: 0.1
seed: 2035
tolerance: 0.05
time_limit: null
metrics: []
figure:
  kind: leaderboard
table: {}
config_dir: []
sweep: {}
vary: {}
scenarios:
- name: worst_1
  scenario: worst_1
  settings:
    covariates:
      _target_: knockbench.HeavyTailed
      'n': 1000
      p: 170
      rho: 0.096
      df: 4.0
      design_seed: null
      decoys: 0
    signal:
      _target_: knockbench.SingleIndex
      k: 1
      shape: linear
      signs: same
      normal_scores: true
      confounding: 0.0
      standardised: false
      support: random
      support_seed: null
      density: null
      k_spread: 0
      sizes: equal
      scale: sd
      amplitude_spread: 0.0
      baseline_spread: 0.0
      link: exp
    outcome:
      _target_: knockbench.Spread
    amplitudes:
    - 1.4
    description: covariates=heavy_tailed, signal=curved, outcome=spread, decoys=0,
      rho=0.096, p=170, n=1000, k=1, amplitude=1.4
- name: worst_1_shrunk
  scenario: worst_1_shrunk
  settings:
    covariates:
      _target_: knockbench.HeavyTailed
      'n': 1000
      p: 36
      rho: 0.0
      df: 4.0
      design_seed: null
      decoys: 0
    signal:
      _target_: knockbench.SingleIndex
      k: 1
      shape: linear
      signs: same
      normal_scores: true
      confounding: 0.0
      standardised: false
      support: random
      support_seed: null
      density: null
      k_spread: 0
      sizes: equal
      scale: sd
      amplitude_spread: 0.0
      baseline_spread: 0.0
      link: exp
    outcome:
      _target_: knockbench.Spread
    amplitudes:
    - 1.4
    description: covariates=heavy_tailed, signal=curved, outcome=spread, decoys=0,
      rho=0.0, p=36, n=1000, k=1, amplitude=1.4
- name: worst_2
  scenario: worst_2
  settings:
    covariates:
      _target_: knockbench.Adjusted
      'n': 200
      p: 100
      rho: 0.9
      acts_by: steps
      share: 0.5
      loading: 0.7
      design_seed: null
      decoy_kinds:
      - copy
      - sum
      decoy_noise: 0.39
      decoys: 32
    signal:
      _target_: knockbench.Maxima
      k: 11
      shape: linear
      signs: random
      normal_scores: true
      confounding: 1.4
      standardised: false
      support: random
      support_seed: null
      density: null
      k_spread: 0
      sizes: equal
      scale: sd
      amplitude_spread: 0.0
      baseline_spread: 0.0
      among: 3
    outcome:
      _target_: knockbench.Outliers
      noise: 1.0
      outlier_share: 0.01
      outlier_size: 20.0
    amplitudes:
    - 2.1
    description: covariates=adjusted, signal=maxima, outcome=outliers, decoys=32,
      rho=0.9, p=100, n=200, k=11, amplitude=2.1, decoy_noise=0.39, decoy_kinds=linear,
      acts_by=steps
- name: worst_3
  scenario: worst_3
  settings:
    covariates:
      _target_: knockbench.Factor
      'n': 200
      p: 100
      factors: 3
      loading: 0.6
      gamma_shape: 3
      modules: 0
      design_seed: null
      decoy_kinds:
      - copy
      - sum
      - maximum
      - flag
      - distance
      - score
      decoy_noise: 0.39
      decoys: 32
    signal:
      _target_: knockbench.Maxima
      k: 11
      shape: linear
      signs: random
      normal_scores: true
      confounding: 0.0
      standardised: false
      support: random
      support_seed: null
      density: null
      k_spread: 0
      sizes: equal
      scale: sd
      amplitude_spread: 0.0
      baseline_spread: 0.0
      among: 3
    outcome:
      _target_: knockbench.Outliers
      noise: 1.0
      outlier_share: 0.01
      outlier_size: 20.0
    amplitudes:
    - 2.1
    description: covariates=factor, signal=maxima, outcome=outliers, decoys=32, p=100,
      n=200, k=11, amplitude=2.1, decoy_noise=0.39, decoy_kinds=clinical
- name: worst_4
  scenario: worst_4
  settings:
    covariates:
      _target_: knockbench.Genotypes
      'n': 1900
      p: 140
      rho: 0.62
      rarest: 0.05
      design_seed: null
      decoy_kinds:
      - ratio
      - product
      - square
      decoy_noise: 0.48
      decoys: 8
    signal:
      _target_: knockbench.SingleIndex
      k: 20
      shape: linear
      signs: same
      normal_scores: true
      confounding: 0.0
      standardised: false
      support: random
      support_seed: null
      density: null
      k_spread: 0
      sizes: equal
      scale: sd
      amplitude_spread: 0.0
      baseline_spread: 0.0
      link: exp
    outcome:
      _target_: knockbench.CrossingHazards
      crossing: 0.7
      follow_up: 4.0
    amplitudes:
    - 1.3
    description: covariates=genotypes, signal=curved, outcome=crossing_hazards, decoys=8,
      rho=0.62, p=140, n=1900, k=20, amplitude=1.3, decoy_noise=0.48, decoy_kinds=curved
- name: worst_5
  scenario: worst_5
  settings:
    covariates:
      _target_: knockbench.LogNormal
      'n': 1000
      p: 140
      rho: 0.63
      design_seed: null
      decoy_kinds:
      - copy
      - sum
      - maximum
      - flag
      - distance
      - score
      decoy_noise: 0.14
      decoys: 8
    signal:
      _target_: knockbench.SingleIndex
      k: 20
      shape: linear
      signs: same
      normal_scores: true
      confounding: 0.0
      standardised: false
      support: random
      support_seed: null
      density: null
      k_spread: 0
      sizes: equal
      scale: sd
      amplitude_spread: 0.0
      baseline_spread: 0.0
      link: exp
    outcome:
      _target_: knockbench.CrossingHazards
      crossing: 0.7
      follow_up: 4.0
    amplitudes:
    - 1.3
    description: covariates=lognormal, signal=curved, outcome=crossing_hazards, decoys=8,
      rho=0.63, p=140, n=1000, k=20, amplitude=1.3, decoy_noise=0.14, decoy_kinds=clinical
methods:
- name: knockoff_consensus
  method: knockoff_consensus
  settings:
    description: 'The default: a Bayesian sparse model proposes variables, and their
      knockoffs check each one'
    label: Consensus knockoffs
    _target_: knockbench.ConsensusMethod
    draws: auto
    sweeps: 120
    clusters: null
    without: []
