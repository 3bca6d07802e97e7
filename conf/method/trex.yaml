description: "Rival: the T-Rex selector (package trexselector)"
label: T-Rex
_target_: knockbench.Trex
options: {}
