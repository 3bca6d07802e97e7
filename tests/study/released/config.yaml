name: old
title: Written by 0.1
description: ''
replications: 3
fdr: 0.5
seed: 0
tolerance: 0.05
time_limit: null
figure:
  kind: curves
  x: null
config_dir:
- /home/author/paper/own
sweep: {}
scenarios:
- name: ar1_linear
  scenario: ar1_linear
  settings:
    covariates:
      _target_: knockbench.simulate.covariates.Autoregressive
      'n': 60
      p: 20
      rho: 0.3
      divide_by_n: false
    signal:
      _target_: knockbench.simulate.signals.Planted
      k: 3
      shape: linear
      signs: random
      normal_scores: false
      confounding: 0.0
    outcome:
      _target_: knockbench.simulate.responses.Gaussian
      noise: 1.0
    description: Linear effects of AR(1) covariates, as in the paper's Figure 1
    label: Linear
    amplitudes:
    - 0
    - 0.8
- name: blocks
  scenario: blocks
  settings:
    covariates:
      _target_: knockbench.simulate.covariates.Blocks
      'n': 60
      p: 20
      rho: 0.9
      size: 5
      grouped: true
    signal:
      _target_: knockbench.simulate.signals.Planted
      k: 3
      shape: linear
      signs: random
      normal_scores: false
      confounding: 0.0
    outcome:
      _target_: knockbench.simulate.responses.Gaussian
      noise: 1.0
    description: Blocks of highly correlated covariates, selected and scored as groups
    label: Grouped blocks
    amplitudes:
    - 0.6
methods:
- name: knockoff_lcd
  method: knockoff_lcd
  settings:
    description: Gaussian knockoffs with the difference of cross-validated lasso coefficients
    label: Knockoff + LCD
    _target_: knockbench.KnockoffMethod
    sampler:
      _target_: knockbench.knockoffs.gaussian.GaussianSampler
      s: maxent
      covariance: estimate
    statistic:
      _target_: knockbench.LassoCoefficient
      folds: 5
    screen: false
    offset: 1
- name: lasso_cv
  method: lasso_cv
  settings:
    description: The lasso at the penalty with the least cross-validated loss; no
      FDR control
    label: Lasso + CV
    _target_: knockbench.methods.lasso.CrossValidatedLasso
    folds: 5
    l1_ratio: 1.0
- name: knockoff_fixed_x
  method: knockoff_fixed_x
  settings:
    description: Fixed-X knockoffs with the lasso's entry points (needs n > 2p and
      a linear model)
    label: Fixed-X knockoff
    _target_: knockbench.KnockoffMethod
    sampler:
      _target_: knockbench.knockoffs.fixed_x.FixedXSampler
      s: maxent
    statistic:
      _target_: knockbench.knockoffs.fixed_x.SignedMaxEntry
      penalties: 500
    screen: false
    offset: 1
- name: first
  method: first
  settings:
    _target_: mine.first
    count: 4
