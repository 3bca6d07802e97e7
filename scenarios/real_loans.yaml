defaults:
  - real_diabetes
  - _self_

description: Whether 9,857 loans really went bad, with decoys (Lending Club)
label: Loans
dataset: loans
