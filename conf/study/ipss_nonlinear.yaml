description: "The nonlinear study of Melikechi, Dunson and Miller (2025): IPSS, Boruta and knockoffs on bumps"
title: "The nonlinear study of Melikechi, Dunson and Miller (2025)"
figure: leaderboard
fdr: 0.2
# Fixed before the run. Our methods have as many data sets as the paper, and the slow rivals what two minutes allow.
replications: 100
scenarios:
  - {scenario: ipss_bumps, name: n250, label: Bumps, n: 250}
  - {scenario: ipss_bumps, name: n500, label: "Bumps (n = 500)", n: 500}
methods:
  - knockoff_consensus
  - knockoff_forest
  - {method: ipss, replications: 15}
  - {method: boruta, replications: 2}
