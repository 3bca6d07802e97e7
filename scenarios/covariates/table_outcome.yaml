# A table with its real outcome, and decoys among its columns. `response` is as in {outcome: months, event: died}.
_target_: knockbench.TableWithOutcome
path: null
id: null
drop: []
transpose: false
header_row: null
only: []
missing: []
transform: null
decimal: null
keep: []
where: []
names_from: null
values_from: null
schema: null
response: {}
outcome_file: null
decoys: 24
decoy_kinds: [copy, sum, maximum, flag, distance, score]
decoy_noise: 0.3
