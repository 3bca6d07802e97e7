description: Benjamini-Hochberg on the p-values of one multiple regression (needs n > p)
label: Regression + BH
_target_: knockbench.RegressionTests
intercept: true
wald_only: false
