# AR(1) columns whose means differ between centres, given as strata or as adjustment dummies.
_target_: knockbench.Centres
n: 360
p: 50
rho: 0.3
centres: 12
separation: 0.7
given_as: strata
design_seed: null
