# Times censored by a competing event, whose hazard the last few columns raise.
_target_: knockbench.CompetingRisks
drivers: 5
