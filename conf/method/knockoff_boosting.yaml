description: "The paper's method: shrinkage knockoffs, spline screening and risk reduction in boosting"
label: Knockoff + boosting
_target_: knockbench.KnockoffMethod
sampler:
  _target_: knockbench.ShrinkageSampler
statistic:
  _target_: knockbench.RiskReduction
  steps: 100
  folds: 5
  learner: spline
screen: true
offset: 1
