defaults:
  - real_diabetes
  - _self_

description: The real blood pressure of 8,605 adults, with decoys (NHANES)
label: Blood pressure
dataset: nhanes
