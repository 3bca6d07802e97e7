description: "Every knockoff sampler with one statistic and one copy, on covariates that are not Gaussian"
title: "What the model of the covariates changes"
figure: leaderboard
replications: 40

scenarios:
  - student_chain
  - genotype_chain
  - {scenario: lognormal, n: 500, p: 50, rho: 0.6, amplitudes: [0.1]}

# The captions name each entry's sampler, so all share one label. Fixed-X knockoffs are absent: they need another
# statistic, and do not claim to pass the swap diagnostic.
methods:
  - &lasso
    name: gaussian
    label: Knockoff + LCD
    _target_: knockbench.KnockoffMethod
    sampler: {_target_: knockbench.GaussianSampler}
    statistic: {_target_: knockbench.LassoCoefficient, folds: 5}
    screen: false
    copies: 1
  - {<<: *lasso, name: shrinkage, sampler: {_target_: knockbench.ShrinkageSampler}}
  - {<<: *lasso, name: copula, sampler: {_target_: knockbench.FactorGraphSampler}}
  - {<<: *lasso, name: sequential, sampler: {_target_: knockbench.SequentialSampler}}
  - {<<: *lasso, name: hidden_markov, sampler: {_target_: knockbench.HiddenMarkovSampler}, scenarios: [genotype_chain]}
  - {<<: *lasso, name: metropolised, sampler: {_target_: knockbench.MetropolisedSampler}, scenarios: [student_chain]}
  # Training takes seconds for each data set, so these two have one scenario.
  - {<<: *lasso, name: deep, sampler: {_target_: knockbench.DeepSampler}, scenarios: [student_chain]}
  - <<: *lasso
    name: adversarial
    sampler: {_target_: knockbench.DeepSampler, loss: adversarial}
    scenarios: [student_chain]
