description: "Every knockoff sampler with one statistic and one copy, on covariates that are not Gaussian"
title: "What the model of the covariates changes"
figure: leaderboard
replications: 40

scenarios:
  - student_chain
  - {scenario: student_chain, name: genotypes, label: Genotypes, covariates: genotypes, n: 500, p: 50, amplitudes: [0.4]}
  - {scenario: lognormal, n: 500, p: 50, rho: 0.6, amplitudes: [0.1]}

# Fixed-X knockoffs are absent: they need another statistic, and do not claim to pass the swap diagnostic.
methods:
  - {method: knockoff_lcd, name: gaussian, label: Gaussian}
  - {method: knockoff_lcd, name: shrinkage, label: Shrinkage, sampler: {_target_: knockbench.ShrinkageSampler}}
  - {method: knockoff_lcd, name: copula, label: Copula, sampler: {_target_: knockbench.FactorGraphSampler}}
  - {method: knockoff_lcd, name: sequential, label: Sequential, sampler: {_target_: knockbench.SequentialSampler}}
  - method: knockoff_hmm
    label: Hidden Markov
    statistic: {_target_: knockbench.LassoCoefficient, folds: 5}
    copies: 1
    scenarios: [genotypes]
  - {method: knockoff_metropolised, label: Metropolised, scenarios: [student_chain]}
  - {method: knockoff_deep, label: Deep, replications: 8}
  - {method: knockoff_deep, name: adversarial, label: Deep (adversarial), sampler: {loss: adversarial}, replications: 8}
