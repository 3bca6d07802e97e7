description: "Each method's FDR and power on signals planted in your own table (knockbench audit TABLE)"
title: "Audit of your covariates"
scenarios: [table, table_curved, table_interacting, table_module, table_dense]
figure: leaderboard
methods: [knockoff_consensus, knockoff_adaptive, knockoff_boosting, knockoff_lcd, lasso_cv, bh_screening]
replications: 30
