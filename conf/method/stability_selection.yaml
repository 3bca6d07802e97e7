description: Stability selection on the lasso; bounds the expected number of false selections, not the FDR
label: Stability selection
_target_: knockbench.StabilitySelection
pairs: 50
cut: 0.75
false_selections: 1.0
assumption: unimodal
