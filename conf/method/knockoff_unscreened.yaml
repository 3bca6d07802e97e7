description: "The paper's method without its screening step"
label: Knockoff + boosting, unscreened
_target_: knockbench.KnockoffMethod
sampler:
  _target_: knockbench.ShrinkageSampler
statistic:
  _target_: knockbench.RiskReduction
  steps: 100
  folds: 5
  learner: spline
screen: false
offset: 1
