description: "How far two seeds give the same list, on signals planted in real covariates"
title: "Real covariates: agreement between two seeds"
fdr: 0.1
metrics: [agreement]
figure: {kind: leaderboard, measures: [agreement]}

# The first seed's results are those of real_covariates.
replications: 40
scenarios: [mice_strong, mice_weak, melanoma_module, proteins_dense]
methods: [knockoff_consensus, knockoff_lcd, knockoff_boosting, stability_selection]
