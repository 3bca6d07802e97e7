description: "The quick methods on signals planted in real and awkward covariates"
title: "Real covariates: who keeps the FDR, and who has the power"
figure: leaderboard
fdr: 0.1

# Every method gets the same data sets. With 120, a method somewhat below its target is "held". The study
# real_rivals has slower methods on the first 40 of them.
replications: 120

# Every real table once, and the mice twice. Four of these are the default's weak cases: mice_weak, gut_weak and
# the two modules.
scenarios:
  - mice_strong
  - mice_weak
  - lymphoma_module
  - melanoma_module
  - rnaseq_strong
  - gut_weak
  - proteins_dense
  - cytology_interacting
  - squares_curved

methods:
  - knockoff_consensus
  - knockoff_lcd
  - knockoff_boosting
  - bootstrap_lasso
  - stability_selection
  - lasso_cv
  - bh_screening
