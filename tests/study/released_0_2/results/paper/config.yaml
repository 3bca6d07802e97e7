name: paper
title: Written by 0.2
description: ''
replications: 4
precision: null
fdr: 0.2
seed: 0
tolerance: 0.05
time_limit: null
metrics:
- pfer
- matched_power
- agreement
- _target_: theirs.first_found
figure: {}
table: {}
config_dir:
- ../../own
sweep:
  fdr:
  - 0.2
  - 0.5
scenarios:
- name: ar1_linear
  scenario: ar1_linear
  settings:
    covariates:
      _target_: knockbench.Autoregressive
      'n': 40
      p: 20
      rho: 0.3
      divide_by_n: false
      design_seed: null
    signal:
      _target_: knockbench.Planted
      k: 3
      shape: linear
      signs: random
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
    description: Linear effects of AR(1) covariates, as in the paper's Figure 1
    label: Linear
    amplitudes:
    - 0.8
- name: blocks
  scenario: blocks
  settings:
    covariates:
      _target_: knockbench.Blocks
      'n': 40
      p: 20
      rho: 0.9
      size: 5
      grouped: true
      design_seed: null
    signal:
      _target_: knockbench.Planted
      k: 3
      shape: linear
      signs: random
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
    description: Blocks of highly correlated covariates, selected and scored as groups
    label: Grouped blocks
    amplitudes:
    - 0.8
  replications: 2
methods:
- name: bh_screening
  method: bh_screening
  settings:
    description: Benjamini-Hochberg on tests of one variable at a time
    label: BH screening
    _target_: knockbench.MarginalTests
    correction: bh
- name: moody
  method: moody
  settings:
    _target_: theirs.moody
    count: 3
    label: Moody
    files:
    - ../../own/notes.txt
- name: knockoff_fixed_x
  method: knockoff_fixed_x
  settings:
    description: Fixed-X knockoffs with the lasso's entry points (needs n > 2p and
      a linear model)
    label: Fixed-X knockoff
    _target_: knockbench.KnockoffMethod
    sampler:
      _target_: knockbench.FixedXSampler
      s: maxent
    statistic:
      _target_: knockbench.SignedMaxEntry
      penalties: 500
    screen: false
    offset: 1
