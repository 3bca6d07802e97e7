# Unordered classes, from a softmax on the centred predictor.
_target_: knockbench.Softmax
classes: 3
