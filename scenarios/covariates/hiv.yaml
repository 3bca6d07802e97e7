# Mutations of HIV-1, with the real resistance to one drug (Rhee et al. 2006).
_target_: knockbench.HivMutations
drug: APV
folder: null
