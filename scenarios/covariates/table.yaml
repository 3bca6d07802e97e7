# A table's variables, or a random n of its rows and p of its columns.
_target_: knockbench.Table
path: null
id: null
drop: []
transpose: false
header_row: null
only: []
missing: []
transform: null
decimal: null
n: null
p: null
design_seed: null
