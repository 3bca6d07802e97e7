description: "Rival: Boruta's random forests; no FDR control (package boruta)"
label: Boruta
_target_: knockbench.Boruta
options: {}
