defaults:
  - covariates: visits
  - signal: linear
  - outcome: start_stop
  - _self_

description: Recurrent events in four start-stop rows for each of 100 patients, who differ in frailty
label: Start-stop rows
n: 400
p: 50
k: 10
baseline_spread: 0.5
amplitudes: [0.4]
