# Linear, with the coefficients unit (amplitude slopes + offsets) at the positions of support.
_target_: knockbench.Coefficients
support: [0, 1, 2]
slopes: null
offsets: null
unit: 1.0
