# Independent normal columns, and their blurred squares.
_target_: knockbench.Squares
n: 600
p: 80
blur: 0.5
design_seed: null
