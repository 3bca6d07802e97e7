description: "Rival: best subset selection; no FDR control (package abess)"
label: abess
_target_: knockbench.Abess
options: {}
