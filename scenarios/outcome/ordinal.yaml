# Ordered classes, with proportional odds.
_target_: knockbench.ProportionalOdds
classes: 4
