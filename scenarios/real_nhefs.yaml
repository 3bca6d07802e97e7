defaults:
  - real_diabetes
  - _self_

description: The real change in weight of 1,492 smokers, with decoys (NHEFS)
label: Weight change
dataset: nhefs
