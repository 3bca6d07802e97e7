description: "Positions found for 16 HIV drugs, in and outside the list of treatment-selected positions"
title: "HIV drug resistance: positions outside the known list"
figure: leaderboard
fdr: 0.05 # that of the published counts; examples/hiv_positions.py puts them side by side
replications: 5 # the data are fixed, so these differ only in a method's own randomness
metrics: [pfer]
scenarios:
  - {scenario: hiv, name: APV, label: APV, drug: APV}
  - {scenario: hiv, name: ATV, label: ATV, drug: ATV}
  - {scenario: hiv, name: IDV, label: IDV, drug: IDV}
  - {scenario: hiv, name: LPV, label: LPV, drug: LPV}
  - {scenario: hiv, name: NFV, label: NFV, drug: NFV}
  - {scenario: hiv, name: RTV, label: RTV, drug: RTV}
  - {scenario: hiv, name: SQV, label: SQV, drug: SQV}
  - {scenario: hiv, name: 3TC, label: 3TC, drug: 3TC}
  - {scenario: hiv, name: ABC, label: ABC, drug: ABC}
  - {scenario: hiv, name: AZT, label: AZT, drug: AZT}
  - {scenario: hiv, name: D4T, label: D4T, drug: D4T}
  - {scenario: hiv, name: DDI, label: DDI, drug: DDI}
  - {scenario: hiv, name: TDF, label: TDF, drug: TDF}
  - {scenario: hiv, name: DLV, label: DLV, drug: DLV}
  - {scenario: hiv, name: EFV, label: EFV, drug: EFV}
  - {scenario: hiv, name: NVP, label: NVP, drug: NVP}
methods: [knockoff_consensus, knockoff_lcd, regression_bh]
