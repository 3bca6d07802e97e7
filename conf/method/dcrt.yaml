description: "Rival: the distilled conditional randomisation test with BH (package hidimstat)"
label: dCRT + BH
_target_: knockbench.Dcrt
options: {}
