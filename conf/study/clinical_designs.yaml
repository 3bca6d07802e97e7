description: "The default method on missing values, repeated visits, pooled trials and more outcome types"
title: "Clinical designs: who keeps the FDR, and who has the power"
figure: leaderboard
fdr: 0.1
# Fixed before the run: a method a little below its target that finds most of ten signals is "held" after 150.
# The comparators get fewer, to keep the study to minutes.
replications: 150
scenarios:
  - missing
  - missing_at_random
  - visits
  - observational
  - three_arms
  - centre_codes
  - pooled_trials
  - ar1_multiclass
  - ar1_ordinal
  - delayed_entry
  - start_stop
  - competing_risks
  - sequencing_depth
methods:
  - knockoff_consensus
  - {method: knockoff_lcd, replications: 100}
  - {method: regression_bh, replications: 100}
  - {method: knockoff_predictive, scenarios: [observational, three_arms], replications: 20}
