description: "The paper's Figure 1: three methods on linear, squared and survival outcomes"
title: "Figure 1 of Shen et al. (2019)"
scenarios: [ar1_linear, ar1_squared, weibull_cox]
methods: [knockoff_boosting, knockoff_lcd, lasso_cv]
replications: 30
fdr: 0.2

# The paper's settings and colours, whatever the methods' defaults are.
method:
  knockoff_boosting:
    sampler: &shrinkage {_target_: knockbench.ShrinkageSampler}
    statistic: {_target_: knockbench.RiskReduction, steps: 100, folds: 5, learner: spline}
    screen: true
    offset: 0
    colour: "#d7191c"
  knockoff_lcd:
    sampler: *shrinkage
    statistic: {_target_: knockbench.LassoCoefficient, folds: 5}
    screen: false
    offset: 0
    colour: black
  lasso_cv:
    folds: 5
    l1_ratio: 1.0
    colour: "#1f4fd8"
