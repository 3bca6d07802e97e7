# Recurrent events in a subject's consecutive rows.
_target_: knockbench.StartStop
gap: 1.0
