# AR(1) columns with t innovations. Oracles get their true density.
_target_: knockbench.StudentChain
n: 500
p: 50
rho: 0.6
df: 5.0
design_seed: null
