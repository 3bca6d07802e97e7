description: "Table 1 of Barber and Candes (2015): fixed-X knockoffs and Benjamini-Hochberg"
title: "Table 1 of Barber and Candes (2015)"
figure: leaderboard
fdr: 0.2
replications: 40
scenarios: [barber_candes]
methods:
  - {method: knockoff_fixed_x, sampler: {s: equi}}
  - regression_bh
