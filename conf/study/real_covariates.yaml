description: "Our methods and their rivals on signals planted in real and awkward covariates (scenario.folder=DIR)"
title: "Real covariates: who keeps the FDR, and who has the power"
figure: leaderboard
fdr: 0.1

scenarios:
  - mice_strong
  - mice_weak
  - mice_interacting
  - lymphoma_module
  - lymphoma_curved
  - lymphoma_dense
  - melanoma_strong
  - melanoma_module
  - rnaseq_strong
  - gut_weak
  - gut_curved
  - proteins_dense
  - cytology_strong
  - cytology_curved
  - cytology_interacting
  - squares_curved
  - ar1_pairs
  - many_weak
  - one_factor

# The replications were fixed before the run, for about 80 minutes of one core. In simulations of the verdict,
# a method exactly at its target is "held" after 200 if it finds most of ten signals, and four times in five
# after 400 if it often finds none. Quick methods that aim at the FDR get 100 to 400. The default, which stays
# below its target, gets 160, and more where its lists are short. Those that ignore the target need few to
# show a violation. The slow ones share the time that is left, on the scenarios where they could win or are
# known to fail: that shows their power and gross failures, but never "held".
replications: 400
methods:
  - method: knockoff_consensus
    replications: {default: 160, mice_weak: 240, lymphoma_module: 300, melanoma_module: 300}
  - {method: knockoff_adaptive, replications: {default: 30, mice_strong: 150, one_factor: 150, squares_curved: 200}}
  - {method: spike_slab, replications: {default: 30, many_weak: 10}}
  - {method: knockoff_lcd, replications: {default: 250, many_weak: 100}}
  - {method: regression_bh, replications: {default: 100, many_weak: 50}}
  - {method: bh_screening, replications: {default: 40, squares_curved: 400, ar1_pairs: 400}} # it fails on the rest
  - {method: knockoff_hmm, scenarios: [mice_strong, mice_weak], replications: 20}
  - {method: knockoff_boosting, replications: 20}
  - {method: lasso_cv, replications: 30}
  - {method: stability_selection, replications: 15}
  - {method: data_splitting, replications: {default: 6, many_weak: 4}}
  - {method: susie, replications: {default: 40, many_weak: 10}}
  - {method: abess, replications: {default: 15, many_weak: 4}}
  - method: trex
    scenarios: [mice_strong, lymphoma_module, melanoma_strong, rnaseq_strong, gut_weak, cytology_strong]
    replications: 10
  - method: debiased_lasso
    scenarios: [mice_strong, gut_weak, proteins_dense, cytology_strong]
    replications: {default: 5, cytology_strong: 40}
  - method: dcrt # a fit to 500 genes takes minutes
    scenarios: [mice_strong, proteins_dense, cytology_strong, cytology_curved]
    replications: {default: 20, mice_strong: 4, proteins_dense: 4}
  - {method: ipss, scenarios: [mice_strong, lymphoma_curved, cytology_interacting, ar1_pairs], replications: 4}
  - {method: knockpy_mlr, scenarios: [mice_strong, gut_weak, proteins_dense], replications: 4}
  - {method: boruta, scenarios: [ar1_pairs], replications: 4}
