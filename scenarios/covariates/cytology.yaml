# Cell nuclei in 569 breast masses (Wolberg, Street and Mangasarian), from scikit-learn.
_target_: knockbench.Cytology
n: null
p: null
design_seed: null
