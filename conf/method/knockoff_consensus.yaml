description: "The default: a Bayesian sparse model in which every variable must beat knockoffs of itself"
label: Consensus knockoffs
_target_: knockbench.ConsensusMethod
draws: auto
copies: auto
sweeps: 120
clusters: null
