defaults:
  - real_diabetes
  - _self_

description: Real survival in 2,982 breast cancers, with decoys (Rotterdam tumour bank)
label: Rotterdam
dataset: rotterdam
