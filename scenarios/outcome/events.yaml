# Exponential event times, censored at random so that this share of the rows has an event.
_target_: knockbench.Events
event_rate: 0.3
