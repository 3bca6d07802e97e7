"""Genes and Breslow thickness in TCGA's melanomas, after section 3.2 of Shen et al. (2019).

Runs the paper's recipe, the default method on all genes, and the paper's experiment with planted signals.
The data are from the TCGA Research Network, as served by UCSC Xena. They are logged normalised counts
rather than the paper's TPM, so the paper's list of genes is not to be expected.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pooch
from rich.progress import track

import knockbench as kb
from knockbench.analysis.selection import default_method
from knockbench.analysis.table import analyse, reported_method
from knockbench.report.files import write_csv
from knockbench.report.table.findings import describe
from knockbench.report.table.page import check_folder, write_selection
from knockbench.tables.dataset import Request, Response, load_dataset
from knockbench.tables.formats.files import Reading, read_table
from knockbench.tables.names import counted

XENA = "https://tcga-xena-hub.s3.us-east-1.amazonaws.com/download/"
FILES = ("HiSeqV2.gz", "SKCM_clinicalMatrix")
FDR = 0.2
COMPARED = {
    "knockoff_boosting, offset 0 (the paper)": {"method": "knockoff_boosting", "offset": 0},
    "knockoff_boosting": {"method": "knockoff_boosting"},
    "knockoff_consensus": {"method": "knockoff_consensus"},
}


def download(source, cache):
    """The paths of the expression and clinical files, fetched unless the cache has them."""
    urls = [f"{source.rstrip('/')}/TCGA.SKCM.sampleMap%2F{name}" for name in FILES]
    try:
        return [
            pooch.retrieve(url, None, name, cache, downloader=pooch.HTTPDownloader(timeout=30))
            for url, name in zip(urls, FILES, strict=True)
        ]
    except OSError as error:
        raise kb.InputError(
            f"could not download the data ({type(error).__name__}). Fetch {urls[0]} and {urls[1]}, and run "
            f'make melanoma ARGS="--expression {FILES[0]} --clinical {FILES[1]}"'
        ) from None


def load(expression, clinical, outcome):
    """The genes, in either orientation, with log2(thickness + 1) or else the named outcome as it is."""
    names = read_table(clinical, Reading(), []).names
    thickness = next((name for name in names if name.lower().startswith("breslow")), None)
    if not (outcome or thickness or len(names) == 2):
        raise kb.InputError(
            f"{Path(clinical).name} has no column of Breslow thickness; name one with --outcome"
        )
    outcome = outcome or thickness or names[1]
    genes_in_rows = read_table(expression, Reading(), []).names[-1].startswith("TCGA")
    data = load_dataset(
        Request(
            expression, outcome, outcome_file=clinical, transpose=genes_in_rows, outcome_type="continuous"
        )
    )
    if outcome != thickness:
        return data
    logged = kb.Continuous(np.log2(data.response.outcome.values + 1))
    return replace(data, response=Response(logged, f"log2({outcome} + 1)", "continuous"))


def paper_recipe(genes, y, seed):
    """Filter on expression and on the outcome, then run boosting knockoffs, and the lasso for comparison."""
    kept = np.arange(len(genes.names))
    if genes.X.min() >= 0 and genes.X.max() < 40:
        kept = kept[(2**genes.X - 1).mean(axis=0) > 1]
        print(f"  Mean expression above 1: {len(kept):,} genes")
    else:
        print("  The values are not log2(expression + 1), so the expression filter is skipped")
    kept = kept[kb.select(genes.X[:, kept], y, FDR, seed, "bh_screening").selected]
    print(f"  Correlated with the outcome at a BH q-value below {FDR}: {len(kept):,} genes")
    table = pd.DataFrame({"gene": np.array(genes.names)[kept]})
    for method, settings in (("knockoff_boosting", {"offset": 0}), ("lasso_cv", {})):
        selected = kb.select(genes.X[:, kept], y, FDR, seed, method, **settings).selected if len(kept) else []
        table[method] = table.index.isin(selected)
        print(f"  {method}: {listed(table['gene'][table[method]])}")
    print(f"  Selected by both: {listed(table.query('knockoff_boosting and lasso_cv')['gene'])}")
    return table


def experiment(X, replications, seed):
    """Ten of 500 random genes, with coefficients of size 1 to 5, set an outcome that is cut at its median."""
    rows = []
    for replicate in track(range(replications), "  Replications", transient=True):
        rng = np.random.default_rng([seed, replicate])
        genes = X[:, rng.permutation(X.shape[1])[:500]]
        truth = rng.permutation(genes.shape[1])[:10]
        eta = genes[:, truth] @ (rng.uniform(1, 5, len(truth)) * rng.choice([-1, 1], len(truth)))
        for label, method in COMPARED.items():
            selected = kb.select(genes, eta > np.median(eta), FDR, replicate + seed, **method).selected
            true = np.isin(selected, truth).sum()
            rows.append((label, (len(selected) - true) / max(len(selected), 1), true / len(truth)))
    results = pd.DataFrame(rows, columns=["method", "fdp", "power"]).groupby("method", sort=False)
    return results.agg(
        replications=("fdp", "size"),
        fdr=("fdp", "mean"),
        fdr_se=("fdp", "sem"),
        power=("power", "mean"),
        power_se=("power", "sem"),
    ).reset_index()


def listed(names):
    names = list(names)
    return counted(len(names), "gene") + (
        f" ({', '.join(names[:12])}{', ...' * (len(names) > 12)})" if names else ""
    )


def run(args):
    if bool(args.expression) != bool(args.clinical):
        raise kb.InputError("give both --expression and --clinical, or neither")
    if args.replications < 1:
        raise kb.InputError("--replications must be at least 1")
    files = (args.expression, args.clinical) if args.expression else download(args.source, args.cache)
    data = load(*files, args.outcome)
    check_folder(args.out)
    n, p = data.covariates.X.shape
    print(*(f"Note: {note}" for note in data.notes), sep="\n")
    print(f"{n:,} samples and {p:,} genes; the outcome is {data.response.name}")
    if p < 10_000:
        subset = (
            "these are only some of the genes; if they were chosen by their link with the outcome, no FDR "
            "guarantee holds in parts 1 and 2, and they say nothing about the paper's genes"
        )
        data = replace(data, warnings=[*data.warnings, subset])
        print(f"Check: {subset}")

    print("\n1. The paper's recipe. It has no FDR guarantee, because it filters genes on the outcome first.")
    write_csv(paper_recipe(data.covariates, data.response.outcome, args.seed), args.out / "recipe.csv")

    print("\n2. The default method on all genes")
    findings = describe(analyse(data, reported_method(default_method()), FDR, args.seed), "make melanoma")
    write_selection(findings, args.out)
    print(f"  {default_method()}: {listed(findings.variables.query('selected')['variable'])}")

    print(f"\n3. Ten planted signals among {min(p, 500)} genes, with a dichotomised outcome")
    summary = experiment(data.covariates.X, args.replications, args.seed)
    write_csv(summary, args.out / "experiment.csv")
    print(summary.to_string(index=False, float_format="{:.3f}".format))
    print(f"\nWrote recipe.csv, variables.csv, report.html and experiment.csv to {args.out}")


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--expression", help="a local expression matrix, with genes in rows or in columns")
    parser.add_argument("--clinical", help="a local table with Breslow thickness")
    parser.add_argument("--outcome", help="another column of that table, used as it is")
    parser.add_argument("--replications", type=int, default=50, help="of the experiment (default: 50)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("results/melanoma"))
    parser.add_argument("--source", default=XENA, help="the address of UCSC Xena's files, or of a mirror")
    parser.add_argument("--cache", default=pooch.os_cache("knockbench"), help="where downloads are kept")
    try:
        run(parser.parse_args(argv))
    except kb.InputError as error:
        print(f"melanoma: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
