description: "The strongest rivals that scale to hundreds of columns, on real covariates at full size"
title: "Real covariates: the default beside slower rivals"
figure: leaderboard
fdr: 0.1

# These are the first 40 data sets of real_covariates. So few show power and violations, but never "held".
replications: 40
scenarios: [mice_strong, lymphoma_module, rnaseq_strong]
methods:
  - knockoff_consensus
  - spike_slab
  - susie
  - trex
  - data_splitting
  - abess
  - {method: knockoff_hmm, scenarios: [mice_strong]}
