# Read counts at uneven depths, as log counts per million or raw.
_target_: knockbench.Sequenced
n: 300
p: 100
rho: 0.3
unevenness: 1.5
reads: 100000
depth_spread: 0.7
raw: false
design_seed: null
