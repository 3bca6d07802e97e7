defaults:
  - real_diabetes
  - _self_

description: Real survival in 686 breast cancers, with decoys (German Breast Cancer Study Group)
label: GBSG
dataset: gbsg
