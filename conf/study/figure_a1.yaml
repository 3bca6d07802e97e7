description: "The paper's Figure A1: four variants of its method on log-normal covariates"
title: "Figure A1 of Shen et al. (2019)"
scenarios: [lognormal]
methods: [knockoff_boosting, knockoff_model_free, knockoff_drs, knockoff_unscreened]
replications: 10
fdr: 0.2

# The paper's settings and colours, whatever the methods' defaults are.
method:
  knockoff_boosting:
    sampler: &shrinkage {_target_: knockbench.ShrinkageSampler}
    statistic: &boosting {_target_: knockbench.RiskReduction, steps: 100, folds: 5, learner: spline}
    screen: true
    offset: 0
    colour: "#d7191c"
  knockoff_model_free:
    sampler: {folds: 5}
    statistic: *boosting
    screen: true
    offset: 0
    colour: black
  knockoff_drs:
    sampler: *shrinkage
    statistic: {steps: 100, folds: 5, learner: spline}
    screen: true
    offset: 0
    colour: "#1f4fd8"
  knockoff_unscreened:
    sampler: *shrinkage
    statistic: *boosting
    screen: false
    offset: 0
    colour: darkgreen
