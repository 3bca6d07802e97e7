# The scenarios among which `knockbench stress` searches. docs/stress.md says how to change them.
#
# In each, the outcome is independent of the null columns given the true ones, and no column is an exact
# function of others. That rules out proportions, gaps, competing risks and delayed entry.
#
# A factor's first choice, or the `from` of its range, is its plainest value. A break is shrunk towards it.
covariates:
  ar1:
  equicorrelated:
  blocks: {grouped: false}
  factor: {gamma_shape: 3}
  lognormal:
  heavy_tailed:
  mixture:
  mixed:
  genotypes:
  squares:
  derived:
  adjusted: {confounding: 1.4}
  matched: {outcome: one_case}
  real: {covariates: real_table, signal: observed, outcome: observed, decoys: 24, amplitude: 1}
signal:
  linear: {normal_scores: false, standardised: true}
  squared:
  curved:
  interacting:
  trees:
  rules:
  network:
  maxima:
  subtypes:
  polygenic:
outcome:
  gaussian:
  student:
  heteroscedastic:
  outliers:
  spread:
  binary:
  overdispersed: {amplitude: 0.6} # on the log scale, much more would put all the counts in one row
  zero_inflated: {amplitude: 0.6}
  mistyped_counts: {amplitude: 0.6}
  events: {event_rate: 0.6}
  crossing_hazards:

decoys: [0, 8, 32]
rho: {from: 0.0, to: 0.9}
p: {from: 8, to: 200, log: true}
n: {from: 100, to: 4000, log: true}
k: {from: 0, to: 20}
amplitude: {from: 0.5, to: 4.0, log: true}
decoy_noise: {from: 1.0, to: 0.1, log: true}
decoy_kinds:
  linear: {decoy_kinds: [copy, sum]}
  clinical: {decoy_kinds: [copy, sum, maximum, flag, distance, score]}
  curved: {decoy_kinds: [ratio, product, square]}
dataset: [diabetes, cytology, nhefs, gbsg, rotterdam, support, flchain]
acts_by: [curve, steps]

# The amplitude is the standard deviation of a signal in the columns' normal scores.
scale: sd
normal_scores: true
