# Random genes in 240 lymphomas (Rosenwald et al. 2002), from SurvSet.
_target_: knockbench.Lymphoma
n: null
p: 500
design_seed: null
