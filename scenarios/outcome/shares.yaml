# Classes with these shares of the rows, or sizes. Two are a binary outcome, whose cases come second.
_target_: knockbench.Shares
shares: [0.8, 0.2]
ordered: false
