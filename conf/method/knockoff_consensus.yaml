description: "The default: a Bayesian sparse model in which every variable must beat knockoffs of itself"
label: Consensus knockoffs
_target_: knockbench.ConsensusMethod
draws: 3
copies: 3
sweeps: 120
clusters: null
