description: "Rival: Gaussian knockoffs with the masked likelihood ratio (package knockpy)"
label: knockpy MLR
_target_: knockbench.KnockpyMlr
options: {}
