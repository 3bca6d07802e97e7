"""Fill the manual's measured tables from results/*/summary.csv: `python docs/tables.py`.

What lies between `<!-- table: NAME -->` and `<!-- end -->` in a page is replaced by what `NAME()` returns.
Methods are compared, by their power or by counts of verdicts, only at equal numbers of replications.
"""

import re
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
DEFAULT = "knockoff_consensus"
TOLERANCE = 0.05  # that of the studies' verdicts
GOOD_POWER = 0.8
VERDICTS = ("held", "undecided", "violated")
TABLES = {}


def table(function):
    TABLES[function.__name__] = function
    return function


def summary(study):
    """The cells of a study that were not skipped."""
    return pd.read_csv(ROOT / "results" / study / "summary.csv").query("completed > 0")


def markdown(header, rows):
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def number(value, digits=2):
    return "" if pd.isna(value) else f"{value:.{digits}f}"


def with_error(cell, measure, digits=2):
    value, error = (number(getattr(cell, name), digits) for name in (measure, f"{measure}_se"))
    return value and f"{value} ({error})"


def pair(cell):
    """FDR / power, with the FDR in bold if its verdict is `violated`."""
    fdr = f"**{cell.fdr:.2f}**" if cell.verdict == "violated" else f"{cell.fdr:.2f}"
    return fdr if pd.isna(cell.power) else f"{fdr} / {cell.power:.2f}"


def curves(cells, amplitudes, mean=True):
    """A row for each scenario and method, and a column for each of some amplitudes."""
    rows = []
    for (scenario, method), own in cells.groupby(["scenario_label", "label"], sort=False):
        shown = [pair(cell) for cell in own.itertuples() if cell.amplitude in amplitudes]
        rows.append([scenario, method, *shown, *[f"{own.fdr.mean():.2f} / {own.power.mean():.2f}"] * mean])
    header = ["Scenario", "Method", f"Amplitude {amplitudes[0]}", *amplitudes[1:]]
    return markdown([*header, *["Mean of all"] * mean], rows)


def default_beside_others(study):
    """The default in each case, and the most powerful other method on as many replications.

    The other method's FDR must not be violated, and must be estimated within the tolerance.
    """
    cells, rows = summary(study), []
    fit = cells[(cells.verdict != "violated") & (cells.fdr <= cells.target_fdr + TOLERANCE)]
    others = fit[fit.method != DEFAULT].dropna(subset="power")
    for cell in cells[cells.method == DEFAULT].itertuples():
        own = cells[cells.scenario == cell.scenario]
        name = f"`{cell.scenario}`" + (f" at {cell.amplitude:g}" if own.amplitude.nunique() > 1 else "")
        rivals = others[(others.scenario == cell.scenario) & (others.amplitude == cell.amplitude)]
        best = ["", "", ""]
        for rival in rivals[rivals.completed == cell.completed].nlargest(1, "power").itertuples():
            best = [f"`{rival.method}`", pair(rival), rival.verdict]
        errors = [with_error(cell, "fdr"), with_error(cell, "power")]
        rows.append([name, cell.completed, *errors, cell.verdict, *best])
    header = ["Scenario", "Replications", "FDR", "Power", "Verdict"]
    return markdown([*header, "Strongest other", "Its FDR / power", "Its verdict"], rows)


def verdict_counts(cells):
    """A row for each method that has the default's number of replications in each of the default's cases."""
    replications = cells.pivot(index=["scenario", "amplitude"], columns="method", values="completed")
    rows = []
    for method, own in cells.groupby("method", sort=False):
        if replications[method].equals(replications[DEFAULT]):
            counts = [(own.verdict == verdict).sum() for verdict in VERDICTS]
            rows.append([f"`{method}`", *counts, number(own.fdr.max()), number(own.power.mean())])
    return markdown(["Method", *map(str.title, VERDICTS), "Highest FDR", "Mean power"], rows)


def grid(study, heading="Method"):
    """FDR / power, with a row for each method and a column for each scenario."""
    cells = summary(study)
    cells["shown"] = [pair(cell) for cell in cells.itertuples()]
    shown = cells.pivot_table("shown", "method", "scenario_label", aggfunc="first", fill_value="", sort=False)
    return markdown([heading, *shown.columns], [[f"`{name}`", *row] for name, *row in shown.itertuples()])


def with_published(study):
    theirs = pd.read_csv(ROOT / "examples" / "published.csv").query("study == @study")
    keys = ["scenario", "method", "amplitude"]
    return summary(study).merge(theirs, how="left", on=keys, suffixes=("", "_published"))


def beside_published(study, digits, **columns):
    """Our cells beside their authors'. `columns` maps a heading to a column of the summary."""
    rows = []
    for cell in with_published(study).sort_values("label", kind="stable").itertuples():
        row = [cell.label, *(getattr(cell, column) for column in columns.values()), cell.completed]
        for measure in ("fdr", "power"):
            row += [with_error(cell, measure, digits), number(getattr(cell, f"{measure}_published"), digits)]
        rows.append(row)
    return markdown(["Method", *columns, "Replications", "FDR", "Published", "Power", "Published"], rows)


@table
def default_headline():
    real = summary("real_covariates").query("method == @DEFAULT")
    weak = real[real.power < GOOD_POWER].sort_values("power", ascending=False)
    held = f"{(real.verdict == 'held').sum()} of {len(real)}"
    weakest = ", ".join(f"{cell.power:.2f} in `{cell.scenario}`" for cell in weak.itertuples())
    return (
        f"At a target of 0.1, its FDR is held in {held} scenarios, and is at most {real.fdr.max():.2f}. "
        f"Its power is {GOOD_POWER} or more in {len(real) - len(weak)}, but\n{weakest}."
    )


@table
def published_headline():
    """For each study and method, the cell whose power is farthest from the published one."""
    # Those whose figures come from their authors' own files.
    studies = {"ren_barber": "Ren and Barber (2024)", "ipss_nonlinear": "Melikechi et al. (2025)"}
    rows = []
    for study, source in studies.items():
        cells = with_published(study).dropna(subset="power_published")
        farthest = (cells.power - cells.power_published).abs().groupby(cells.method, sort=False).idxmax()
        for cell in cells.loc[farthest].itertuples():
            theirs = f"{cell.fdr_published:.2f} / {cell.power_published:.2f}"
            rows.append([source, cell.label, cell.completed, f"{cell.fdr:.2f} / {cell.power:.2f}", theirs])
    return markdown(["Study", "Method", "Replications", "Our FDR / power", "Published"], rows)


@table
def real_covariates():
    return default_beside_others("real_covariates")


@table
def leaderboard():
    return default_beside_others("leaderboard")


@table
def clinical_designs():
    return default_beside_others("clinical_designs")


@table
def methods_on_real_covariates():
    return verdict_counts(summary("real_covariates"))


@table
def slow_rivals():
    return grid("slow_rivals")


@table
def real_rivals():
    return grid("real_rivals")


@table
def agreement():
    cells = summary("real_agreement")
    shown = cells.pivot_table("agreement", "scenario", "method", sort=False).map(number)
    header = ["Scenario", *(f"`{method}`" for method in shown.columns)]
    return markdown(header, [[f"`{scenario}`", *row] for scenario, *row in shown.itertuples()])


@table
def prefilter():
    return curves(summary("prefilter"), [0, 0.3, 0.6], mean=False)


@table
def figure1():
    return curves(summary("figure1"), [0.1, 0.2, 0.4, 0.7, 1])


@table
def figure_a1():
    return curves(summary("figure_a1"), [0.1, 0.2, 0.4, 0.7, 1])


@table
def talk_lasso():
    (cell,) = summary("talk_lasso").itertuples()
    return f"The lasso selects {cell.selected:.0f} variables on average, with an FDR of {cell.fdr:.2f}."


@table
def talk():
    cells = pd.concat([summary("talk_knockoffs"), summary("talk_horseshoe").query("method == 'horseshoe'")])
    return curves(cells.sort_values("scenario", kind="stable"), [1, 2, 3, 6])


@table
def vignette():
    """The authors' values are read off the plot in the vignette of their R package seqknockoff."""
    ours = summary("talk_knockoffs").query("scenario == 'trial_ar1' and method == 'knockoff_lcd'").head(5)
    theirs = ["0.05 / 0.01", "0.13 / 0.26", "0.15 / 0.66", "0.18 / 0.89", "0.19 / 0.97"]
    rows = [["Theirs", *theirs], ["`knockoff_lcd`", *map(pair, ours.itertuples())]]
    return markdown(["Amplitude", *ours.amplitude.astype(int)], rows)


@table
def barber_candes():
    return beside_published("barber_candes", 3)


@table
def ren_barber():
    return beside_published("ren_barber", 3, Amplitude="amplitude")


@table
def ipss_nonlinear():
    return beside_published("ipss_nonlinear", 2, Scenario="scenario")


@table
def samplers():
    return grid("samplers", "Sampler")


@table
def hidden_markov():
    rows = [
        [f"`{cell.scenario}`", cell.completed, with_error(cell, "fdr"), with_error(cell, "power")]
        for cell in summary("real_rivals").query("method == 'knockoff_hmm'").itertuples()
    ]
    return markdown(["Scenario", "Replications", "FDR", "Power"], rows)


@table
def horseshoe_trial():
    rows = []
    for family, own in pd.read_csv(ROOT / "results/horseshoe/summary.csv").groupby("family", sort=False):
        terms = own[own.parameter.str.match(r"sex|V\d")]
        found, planted = (terms.q10 > 0) | (terms.q90 < 0), terms.planted.fillna(0) != 0
        counts = [f"{found[kind].sum()} of {kind.sum()}" for kind in (planted, ~planted)]
        least = own[["ess_bulk", "ess_tail"]].min(axis=None)
        rows.append([f"`{family}`", *counts, number(own.r_hat.max()), number(least, 0)])
    return markdown(["Family", "Planted terms", "Other terms", "Largest R-hat", "Least effective size"], rows)


def made(name):
    """A table, or a sentence in its place while its study has no committed results."""
    try:
        return TABLES[name]()
    except FileNotFoundError as absent:
        return f"The study `{Path(absent.filename).parent.name}` has no committed results."


def filled(text):
    return BLOCK.sub(lambda block: f"{block[1]}\n{made(block[2])}\n\n{block[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page.read_text("utf-8")), "utf-8")
