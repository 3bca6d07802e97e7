title: Written by 0.2
scenarios: [ar1_linear, {scenario: blocks, replications: 2}]
scenario: {n: 40, p: 20, k: 3}
amplitudes: [0.8]
methods: [bh_screening, moody, knockoff_fixed_x]
sweep: {fdr: [0.2, 0.5]}
metrics: [pfer, matched_power, agreement, {_target_: theirs.first_found}]
replications: 4
