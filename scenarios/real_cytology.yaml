defaults:
  - real_diabetes
  - _self_

description: The real diagnosis of 569 breast masses, with decoys (Wolberg, Street and Mangasarian)
label: Cytology
dataset: cytology
