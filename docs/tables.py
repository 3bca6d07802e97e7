"""Fill the manual's measured figures from results/*/summary.csv: `python docs/tables.py`.

What lies between `<!-- table: NAME -->` and `<!-- end -->` in a page is replaced by what `NAME()` returns.
Methods are compared, by their mean power or by counts of verdicts, only at equal numbers of replications.
"""

import re
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
DEFAULT = "knockoff_consensus"
VERDICTS = ("held", "undecided", "violated")
WEAKEST = 3  # how many of the default's least powerful cases a headline names
# The folders of results/ that `knockbench run NAME` does not make.
COMMANDS = {
    "horseshoe": "make horseshoe",
    "prefilter": "make prefilter",
    "speed": "make speed",
    "stress_default": f"knockbench stress {DEFAULT} fdr=0.1 name=stress_default seed=2035",
}
TABLES = {}


def table(function):
    TABLES[function.__name__] = function
    return function


def read(name):
    return pd.read_csv(RESULTS / name / "summary.csv")


def summary(study):
    """The cells of a study that were not skipped."""
    return read(study).query("completed > 0")


def markdown(header, rows):
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def listed(words):
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def number(value, digits=2):
    return "" if pd.isna(value) else f"{value:.{digits}f}"


def rounded(value):
    """A time or a ratio, to two significant digits, or whole from 10."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


def with_error(cell, measure, digits=2):
    value, error = (number(getattr(cell, name), digits) for name in (measure, f"{measure}_se"))
    return value and f"{value} ({error})"


def marked(fdr, cell):
    """An FDR, in bold if the cell's verdict is `violated`."""
    return f"**{fdr}**" if cell.verdict == "violated" else fdr


def pair(cell):
    """FDR / power, and any failures."""
    shown = " / ".join(filter(None, [marked(number(cell.fdr), cell), number(cell.power)]))
    return f"{shown} ({cell.failed} failed)" if cell.failed else shown


def grid(cells, rows, columns, shown=pair):
    """A table of cells. `rows` and `columns` are each "method" or "scenario"."""
    cells = cells.assign(shown=[shown(cell) for cell in cells.itertuples()])
    crossed = cells.pivot_table("shown", rows, columns, aggfunc="first", fill_value="", sort=False)
    header = [rows.title(), *(f"`{name}`" for name in crossed.columns)]
    return markdown(header, [[f"`{name}`", *row] for name, *row in crossed.itertuples()])


def means(cells):
    """FDR / power, each averaged over the cells."""
    return f"{cells.fdr.mean():.2f} / {cells.power.mean():.2f}"


def curves(cells, amplitudes):
    """A row for each scenario and method, with some amplitudes and the mean over all."""
    rows = [
        [
            f"`{scenario}`",
            f"`{method}`",
            *map(pair, own[own.amplitude.isin(amplitudes)].itertuples()),
            means(own),
        ]
        for (scenario, method), own in cells.groupby(["scenario", "method"], sort=False)
    ]
    return markdown(
        ["Scenario", "Method", *(f"Amplitude {each}" for each in amplitudes), "Mean of all"], rows
    )


def comparable(cells):
    """The methods that have the default's number of replications in each of the default's cases."""
    replications = cells.pivot(index=["scenario", "amplitude"], columns="method", values="completed")
    return [method for method in cells.method.unique() if replications[method].equals(replications[DEFAULT])]


def verdict_counts(cells):
    """A row for each comparable method."""
    rows = []
    for method in comparable(cells):
        own = cells[cells.method == method]
        counts = [(own.verdict == verdict).sum() for verdict in VERDICTS]
        rows.append([f"`{method}`", *counts, number(own.fdr.max()), number(own.power.mean())])
    return markdown(["Method", *map(str.title, VERDICTS), "Highest FDR", "Mean power"], rows)


def all_verdicts(cells):
    """The counts of verdicts, and a sentence on the methods that they leave out."""
    others = cells[~cells.method.isin(comparable(cells))]
    if others.empty:
        return verdict_counts(cells)
    violations = [
        f"`{method}` (violated in {(own.verdict == 'violated').sum()} of {len(own)})"
        for method, own in others.groupby("method", sort=False)
    ]
    left_out = f"Left out, for not running on all the same data sets: {listed(violations)}."
    return f"{verdict_counts(cells)}\n\n{left_out}"


def weak_cases(cells, whose="The default's"):
    """Where the default's FDR is highest, where it is violated, and where its power is lowest."""
    own = cells[cells.method == DEFAULT]
    highest = next(own.nlargest(1, "fdr").itertuples())
    violated = [f"`{scenario}`" for scenario in own.scenario[own.verdict == "violated"]]
    weakest = [
        f"`{cell.scenario}` ({cell.power:.2f})" for cell in own.nsmallest(WEAKEST, "power").itertuples()
    ]
    sentences = [
        f"{whose} highest FDR is {highest.fdr:.2f} (standard error {highest.fdr_se:.2f}), "
        f"in `{highest.scenario}`.",
        f"Its FDR is violated in {listed(violated)}." if violated else "",
        f"Its power is lowest in {listed(weakest)}.",
    ]
    return "\n".join(filter(None, sentences))


def planted(cells):
    """The default's verdicts and mean power, and its weak cases."""
    own = cells[cells.method == DEFAULT]
    return (
        f"The default is held in {(own.verdict == 'held').sum()} of {len(own)} scenarios, with a mean "
        f"power of {own.power.mean():.2f}.\n{weak_cases(cells, 'Its')}"
    )


def beside_published(study, digits, **columns):
    """Our cells beside their authors'. `columns` maps a heading to a column of the summary."""
    theirs = pd.read_csv(ROOT / "examples" / "published.csv").query("study == @study")
    keys = ["scenario", "method", "amplitude"]
    rows = []
    for cell in summary(study).merge(theirs, how="left", on=keys, suffixes=("", "_published")).itertuples():
        row = [cell.label, *(getattr(cell, column) for column in columns.values()), cell.completed]
        for measure in ("fdr", "power"):
            row += [with_error(cell, measure, digits), number(getattr(cell, f"{measure}_published"), digits)]
        rows.append(row)
    return markdown(["Method", *columns, "Replications", "FDR", "Published", "Power", "Published"], rows)


def timings():
    """The speed benchmarks' rows. `lead` is the peer's time over ours, where a peer ran."""
    rows = read("speed").fillna({"note": ""})
    return rows.assign(lead=rows.peer_seconds / rows.seconds)


def default_timings():
    """The default beside each rival. A rival that was stopped has no `lead`."""
    return timings().query("bench == 'default'").dropna(subset="peer")


# The README's headlines.


@table
def real_outcomes_headline():
    cells = summary("real_outcomes")
    return f"{all_verdicts(cells)}\n\n{weak_cases(cells)}"


@table
def stress_headline():
    cells = summary("stress_default")
    # As on the search's own page, a setting's FDR is that of its variables or of all its findings.
    highest = cells[["fdr", "findings_fdr"]].max(axis=1)
    counts = listed([f"{verdict} in {(cells.verdict == verdict).sum()}" for verdict in VERDICTS])
    return (
        f"On fresh seeds, the default's FDR in the {len(cells)} settings that the search singled out is "
        f"{highest.min():.2f} to {highest.max():.2f}.\nThe verdict is {counts}."
    )


@table
def planted_headline():
    return planted(summary("real_covariates"))


@table
def speed_headline():
    rows = default_timings()
    leads = rows.groupby("work").lead.min()
    rivals = listed([f"`{peer}`" for peer in rows.peer.unique()])
    return (
        f"In {len(leads)} cases on one core, the default takes {rounded(rows.seconds.min())} to "
        f"{rounded(rows.seconds.max())} seconds.\nThe first of {rivals} to finish takes "
        f"{rounded(leads.min())} to {rounded(leads.max())} times as long."
    )


# The default method.


@table
def real_outcomes():
    cells = summary("real_outcomes")
    others = [method for method in cells.method.unique() if method != DEFAULT]
    pairs = {(cell.scenario, cell.method): pair(cell) for cell in cells.itertuples()}
    rows = [
        [
            f"`{cell.scenario}`",
            marked(with_error(cell, "fdr"), cell),
            number(cell.power),
            f"{cell.findings_fdr:.2f} / {cell.resolution:.2f}",
            *(pairs.get((cell.scenario, method), "") for method in others),
        ]
        for cell in cells[cells.method == DEFAULT].itertuples()
    ]
    header = ["Scenario", "The default's FDR", "Its power", "With its sets: FDR / resolution"]
    return markdown([*header, *(f"`{method}`" for method in others)], rows)


@table
def ablation():
    cells = summary("ablation")
    whole = {
        (cell.scenario, cell.amplitude): pair(cell) for cell in cells.query("method == @DEFAULT").itertuples()
    }
    rows = [
        [f"`{cell.method}`", f"`{cell.scenario}`", whole[cell.scenario, cell.amplitude], pair(cell)]
        for cell in cells.query("method != @DEFAULT").sort_values("method", kind="stable").itertuples()
    ]
    return markdown(["Variant", "Scenario", "The default's FDR / power", "The variant's"], rows)


@table
def stress_default():
    cells = summary("stress_default")
    config = yaml.safe_load((RESULTS / "stress_default" / "config.yaml").read_text("utf-8"))
    settings = {scenario["name"]: scenario["settings"]["description"] for scenario in config["scenarios"]}
    rows = [
        [settings[cell.scenario], with_error(cell, "fdr"), with_error(cell, "findings_fdr"), cell.verdict]
        for cell in cells.itertuples()
    ]
    return markdown(["Setting", "FDR", "FDR with the sets", "Verdict"], rows)


# The comparisons of methods.


@table
def real_covariates():
    return all_verdicts(summary("real_covariates"))


@table
def leaderboard():
    return all_verdicts(summary("leaderboard"))


@table
def agreement():
    return grid(summary("real_agreement"), "scenario", "method", lambda cell: number(cell.agreement))


@table
def clinical_designs():
    return planted(summary("clinical_designs"))


@table
def misspecified():
    return grid(summary("misspecified"), "scenario", "method")


@table
def acic2017():
    return grid(summary("acic2017"), "scenario", "method")


@table
def slow_rivals():
    return grid(summary("slow_rivals"), "method", "scenario")


@table
def real_rivals():
    return grid(summary("real_rivals"), "method", "scenario")


@table
def prefilter():
    cells = summary("prefilter")
    highest = cells.groupby("method").fdr.max()
    return (
        f"At a target of {cells.target_fdr.max():g}, the FDR of `knockoff_boosting` is at most "
        f"{highest['knockoff_boosting']:.2f} on all the variables, and up to "
        f"{highest['filtered_boosting']:.2f} after the filter."
    )


# The sources, and other published studies.


@table
def figure1():
    return curves(summary("figure1"), [0.1, 1])


@table
def figure_a1():
    cells = summary("figure_a1")
    rows = [[f"`{method}`", means(own)] for method, own in cells.groupby("method", sort=False)]
    return markdown(["Method", "Mean of all amplitudes"], rows)


@table
def talk_lasso():
    (cell,) = summary("talk_lasso").itertuples()
    return f"Our lasso selects {cell.selected:.0f} variables on average, with an FDR of {cell.fdr:.2f}."


@table
def talk():
    cells = pd.concat([summary("talk_knockoffs"), summary("talk_horseshoe").query("method == 'horseshoe'")])
    averaged = cells.groupby(["scenario", "method"], sort=False)[["fdr", "power"]].mean().reset_index()
    return grid(averaged, "method", "scenario", lambda cell: f"{cell.fdr:.2f} / {cell.power:.2f}")


@table
def vignette():
    """The authors' values are read off the plot in the vignette of their R package seqknockoff."""
    ours = summary("talk_knockoffs").query("scenario == 'trial_ar1' and method == 'knockoff_lcd'").head(5)
    theirs = {"fdr": [0.05, 0.13, 0.15, 0.18, 0.19], "power": [0.01, 0.26, 0.66, 0.89, 0.97]}
    fdr, power = ((ours[measure] - values).abs().max() for measure, values in theirs.items())
    return f"At amplitudes 1 to 5, our FDR is within {fdr:.2f} of theirs, and our power within {power:.2f}."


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
def horseshoe_trial():
    rows = []
    for family, own in read("horseshoe").groupby("family", sort=False):
        terms = own[own.parameter.str.match(r"sex|V\d")]
        found, planted = (terms.q10 > 0) | (terms.q90 < 0), terms.planted.fillna(0) != 0
        counts = [f"{found[kind].sum()} of {kind.sum()}" for kind in (planted, ~planted)]
        rows.append([f"`{family}`", *counts, number(own.r_hat.max())])
    return markdown(["Family", "Planted terms", "Other terms", "Largest R-hat"], rows)


# Timings.


@table
def speed_default():
    rows = default_timings()
    peers, lines = rows.peer.unique(), []
    for work, own in rows.groupby("work", sort=False):
        finished = own.dropna(subset="lead").itertuples()
        theirs = dict.fromkeys(own.peer, "stopped")
        theirs |= {row.peer: f"{rounded(row.peer_seconds)} ({rounded(row.lead)}x)" for row in finished}
        lines.append([work, rounded(own.seconds.iloc[0]), *(theirs.get(peer, "") for peer in peers)])
    return markdown(["Work", "Seconds", *(f"`{peer}`" for peer in peers)], lines)


@table
def speed_commands():
    rows = timings().query("bench in ('commands', 'select')")
    lines = [[row.work, rounded(row.seconds), row.note] for row in rows.itertuples()]
    return markdown(["Work", "Seconds", "Note"], lines)


@table
def speed_methods():
    rows = timings().query("bench == 'methods'")
    return markdown(["Work", "Seconds"], [[row.work, rounded(row.seconds)] for row in rows.itertuples()])


@table
def speed_peers():
    """For each peer of a benchmark, the row in which our lead is smallest."""
    rows = timings().query("bench != 'default'").dropna(subset="lead")
    least = rows.loc[rows.groupby(["bench", "peer"], sort=False).lead.idxmin()]
    lines = [
        [row.work, rounded(row.seconds), f"{row.peer} ({rounded(row.lead)}x)"] for row in least.itertuples()
    ]
    return markdown(["Work", "Seconds", "Peer"], lines)


def made(name):
    """A table or, while its results are missing, the command that makes them."""
    try:
        return TABLES[name]()
    except FileNotFoundError as absent:
        folder = Path(absent.filename).parent.name
        return (
            f"To fill this in, run `{COMMANDS.get(folder, f'knockbench run {folder}')}` and then `make docs`."
        )


def filled(text):
    return BLOCK.sub(lambda block: f"{block[1]}\n{made(block[2])}\n\n{block[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page.read_text("utf-8")), "utf-8")
