defaults:
  - real_diabetes
  - _self_

description: Whether 2,019 cells were really well segmented, with decoys (Hill et al. 2007)
label: Cell images
dataset: cells
