# Left-truncated times. The last few columns delay the entry.
_target_: knockbench.DelayedEntry
drivers: 5
