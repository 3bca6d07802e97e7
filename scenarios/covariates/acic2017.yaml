# The ACIC 2017 design (Hahn, Dorie and Murray 2019), with its treatment and its outcome.
_target_: knockbench.Acic2017
effect: 2.0
noise_ratio: 0.25
confounding: weak
errors: iid
folder: null
