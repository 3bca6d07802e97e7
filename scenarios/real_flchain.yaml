defaults:
  - real_diabetes
  - _self_

description: Real survival of 6,521 residents, with decoys (Mayo Clinic study of free light chains)
label: Light chains
dataset: flchain
