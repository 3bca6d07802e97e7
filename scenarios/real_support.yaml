defaults:
  - real_diabetes
  - _self_

description: Real survival of 3,983 seriously ill adults, with decoys (SUPPORT)
label: SUPPORT
dataset: support
