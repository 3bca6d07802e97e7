description: "The default's Bayesian model alone: posterior chances of no effect, averaged into an FDR"
label: Spike and slab
_target_: knockbench.SpikeSlabMethod
chains: 2
sweeps: 120
