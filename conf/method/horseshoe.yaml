description: "Horseshoe regression, then Benjamini-Hochberg on the posterior sign probabilities (no FDR guarantee)"
label: Horseshoe + BH
_target_: knockbench.HorseshoeMethod
prior: regularised
par_ratio: 0.2
chains: 1
draws: 500
warmup: 60
