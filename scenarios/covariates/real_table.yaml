# A public table with its real outcome, and decoys among its columns.
_target_: knockbench.RealTable
dataset: diabetes
n: null
folder: null
decoys: 24
decoy_kinds: [copy, sum, maximum, flag, distance, score]
decoy_noise: 0.3
design_seed: null
