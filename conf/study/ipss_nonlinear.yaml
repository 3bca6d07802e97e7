description: "The nonlinear study of Melikechi, Dunson and Miller (2025): IPSS and knockoffs on bumps"
title: "The nonlinear study of Melikechi, Dunson and Miller (2025)"
figure: leaderboard
fdr: 0.2
replications: 40
# The smaller of the paper's two sample sizes. Boruta takes too long here, and is in slow_rivals.
scenarios: [{scenario: ipss_bumps, name: n250, n: 250}]
methods: [knockoff_consensus, knockoff_forest, ipss]
