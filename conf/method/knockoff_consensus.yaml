description: "The default: a Bayesian sparse model proposes variables, and their knockoffs check each one"
label: Consensus knockoffs
_target_: knockbench.ConsensusMethod
draws: auto
sweeps: 120
clusters: null
without: []
