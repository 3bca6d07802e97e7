# Censored times, on whose hazard every effect turns round.
_target_: knockbench.CrossingHazards
crossing: 0.7
follow_up: 4.0
