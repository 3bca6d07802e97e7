"""Other authors' methods, run as their own code behind thin adapters."""

PUBLIC = {
    "Abess": "packages",
    "Boruta": "packages",
    "Dcrt": "packages",
    "DebiasedLasso": "packages",
    "Ipss": "packages",
    "KnockpyMlr": "packages",
    "RFunction": "r_function",
    "Trex": "packages",
}
