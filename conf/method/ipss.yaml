description: "Rival: integrated path stability selection with boosted trees (package ipss)"
label: IPSS
_target_: knockbench.Ipss
options: {}
