description: "Table 1 of Barber and Candes (2015): fixed-X knockoffs and Benjamini-Hochberg"
title: "Table 1 of Barber and Candes (2015)"
figure: leaderboard
fdr: 0.2
# Fixed before the run: enough for the verdict "held" at the published FDRs, and a standard error of 0.01 or 0.02.
replications: 100
scenarios: [barber_candes]
methods:
  - {method: knockoff_fixed_x, sampler: {s: equi}, replications: 50}
  - regression_bh
