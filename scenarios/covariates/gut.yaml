# Proportions of common species in 551 stool samples (five cohorts, through the R package MMUPHin).
_target_: knockbench.DataFile
folder: null
file: gut/abundance.csv.gz
n: null
p: null
present: 0.1
design_seed: null
