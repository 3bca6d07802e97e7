"""The real covariate tables that no pip package has, each prepared from the file that its provider published.

Each function takes the data folder, or None to download, and returns samples in rows.
"""

from typing import TYPE_CHECKING

from knockbench.simulate.downloads import on_github

if TYPE_CHECKING:
    import pandas as pd

MICE = on_github(
    "cran/BGLR",
    "0b9951a1560a6055503acf525b9650e89105f3e1",
    "data/mice.RData",
    "5aec95f7736460cbc98f90fbf02dc12693786d24353bea054768c0da8ae9e3a5",
)
MELANOMA = on_github(
    "xliusufe/ailm",
    "fc26160c661c2e073de0a17cc23899b1151e76b3",
    "data/skcm.rda",
    "e7c13735ffefd10ed1a53e6ecb7294905cad221c74486c4c0b90037a2340223f",
)
MONTGOMERY = on_github(
    "isglobal-brge/tweeDEseqCountData",
    "6d15e7098148cbf78019a4803536eb92bb9eaeed",
    "data/montgomery.rda",
    "4817c003fec8f3c7a9167e13a48362536c803c96bfc7c19e76230bba48f0c9c9",
)
PICKRELL = on_github(
    "isglobal-brge/tweeDEseqCountData",
    "6d15e7098148cbf78019a4803536eb92bb9eaeed",
    "data/pickrell.rda",
    "4245c2b456dcb1b4e63240059e7bded1393dcec0f5452959f19dc511749bd613",
)
GUT = on_github(
    "biobakery/MMUPHin",
    "2c6cd74813ed574d4883dcf30eb72ceb2cd83a48",
    "data/CRC_abd.RData",
    "c53afa466a19c58a8e682d3fc8e7f67dc79e4e425e1faab0fc2c11ffd8891124",
)
PROTEINS = on_github(
    "omelikechi/ipss",
    "b1625f3391f818fc3c7f713e1c5f28d56e5df7d9",
    "examples/ovarian_data/rppa.txt",
    "2f34d36358dae38adcd3548250502d5b98ea07154047083872eb4edb1ae86f72",
)


def mice(folder: str | None) -> "pd.DataFrame":
    """10,346 genotypes, coded 0, 1 and 2, of 1,814 mice (Valdar et al. 2006), from the R package BGLR."""
    return MICE.read_r(folder)["mice.X"].to_pandas().astype("int8")


def melanoma(folder: str | None) -> "pd.DataFrame":
    """2,000 genes in 361 melanomas (TCGA Research Network 2015), from the R package ailm."""
    return MELANOMA.read_r(folder)["skcm"]["gexp"]


def rnaseq(folder: str | None) -> "pd.DataFrame":
    """Read counts in 129 people (Montgomery et al. 2010, Pickrell et al. 2010), from tweeDEseqCountData.

    Genes without any read are left out.
    """
    import pandas as pd

    studies = [MONTGOMERY.read_r(folder)["montgomery.eset"], PICKRELL.read_r(folder)["pickrell.eset"]]
    counts = pd.concat([study.assayData["exprs"].to_pandas().T for study in studies])
    return counts.loc[:, counts.any()]


def gut(folder: str | None) -> "pd.DataFrame":
    """Proportions of 484 species in 551 stool samples of five cohorts, from the R package MMUPHin.

    They are rounded to the eight digits of the prepared table, so that either gives the same results.
    """
    return GUT.read_r(folder)["CRC_abd"].to_pandas().T.map(lambda share: float(f"{share:.8g}"))


def proteins(folder: str | None) -> "pd.DataFrame":
    """159 proteins in 425 ovarian tumours (TCGA Research Network), from the examples of the package ipss."""
    import pandas as pd

    return pd.read_csv(PROTEINS.path(folder), sep="\t", index_col=0).T


# By the name that the prepared table has in a data folder.
PREPARED = {
    "mice/genotypes.csv.gz": mice,
    "melanoma/expression.csv.gz": melanoma,
    "rnaseq/counts.csv.gz": rnaseq,
    "gut/abundance.csv.gz": gut,
    "proteins/proteins.csv.gz": proteins,
}
