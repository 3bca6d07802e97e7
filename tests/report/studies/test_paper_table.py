"""The table for a paper misleads nobody, and fits its page."""

import re

import numpy as np
import pytest
from scipy import stats

import knockbench as kb
from knockbench.report.studies import tables, typesetting
from knockbench.study.store.records import FAILED, SKIPPED, Result

SKIP, FAIL = Result(SKIPPED, "too hard"), Result(FAILED, "oops")
# A \resizebox that stops the compilation if it would shrink anything.
NO_SHRINKING = (
    r"\usepackage{booktabs}\newcommand{\resizebox}[3]{\sbox0{#3}"
    r"\ifdim\wd0>\linewidth\errmessage{too wide: \the\wd0}\fi\box0}"
)


def column(table, place):
    return table.frame.iloc[:, place].tolist()


def test_bold_goes_to_the_best_method_whose_fdr_is_held(made_up):
    def unsure(cell, replicate):
        return 9, 7 * (replicate % 2)  # an FDR of 0.22

    result = made_up(
        {"weak": (2,), "careful": (5,), "unsure": unsure, "greedy": (10, 10)},
        "amplitudes=[1,2]",
        "scenario.rho=0,0.5",
    )
    table = result.table(rows="method")
    assert table.frame.shape == (4, 8) and table.frame.columns[1] == ("amplitude = 1", "ρ = 0", "Power")
    assert column(table, 0) == ["0.00 (0.00)", "0.00 (0.00)", "0.22 (0.04)?", "0.50 (0.00)†"]
    assert column(table, 1) == ["0.20 (0.00)", "0.50 (0.00)*", "0.90 (0.00)", "1.00 (0.00)"]
    assert all(part in table.note for part in ("Replications: 40.", "Undecided", "Violated", "n = 30"))
    across = result.table(columns="method", measures="power", digits=1)
    assert across.frame.shape == (4, 4) and across.frame.iloc[0, 3] == "1.0 (0.0)†"
    assert "**0.5 (0.0)**" in across.markdown and r"\textbf{0.5 (0.0)}" in across.latex


def test_a_cell_on_other_data_sets_keeps_its_marks_and_wins_nothing_by_skipping(made_up):
    answers = {
        "plain": lambda _, replicate: (2 + 6 * (replicate % 2),),
        "skipper": lambda _, replicate: (8,) if replicate % 2 else SKIP,
        "violator": lambda _, replicate: (8, 9) if replicate % 2 else SKIP,
        "failer": lambda _, replicate: (9,) if replicate else FAIL,
        "sharded": lambda _, replicate: (3,) if replicate % 4 else None,
        "capped": (1,),
    }
    result = made_up(answers, replications=100, entries={"capped": {"replications": 60}})
    table = result.table()
    assert [text.partition(")")[2] for text in column(table, 0)] == ["", "§", "†§", "!", "¶", "‡"]
    assert [text.partition(")")[2] for text in column(table, 1)] == ["*", "§", "§", "!", "¶", "‡"]
    assert column(table, 2) == ["100", "50", "50", "99", "75", "60"]
    assert all(mark in table.note for mark in "†§!¶‡")
    pair = result.differences.iloc[0]
    assert (pair["other"], pair["pairs"], pair["skipped"], pair["power_difference"]) == ("skipper", 50, 50, 0)


def test_more_replications_buy_no_win(made_up):
    result = made_up({"ours": (5,), "rival": (8,)}, entries={"rival": {"replications": 4}})
    assert column(result.table(), 1) == ["0.50 (0.00)", "0.80 (0.00)‡"]


def test_scores_by_groups_compete_only_with_scores_by_the_same_groups(made_up):
    answers = {"a": (2,), "b": (3,), "coarse": {"true": 9, "grouped": 7}, "fine": {"true": 8, "grouped": 5}}
    result = made_up(answers)
    assert column(result.table(), 1) == ["0.20 (0.00)", "0.30 (0.00)*", "0.90 (0.00)g", "0.80 (0.00)g"]
    assert result.differences[["method", "other"]].to_numpy().tolist() == [["a", "b"]]
    assert column(result.table(reference="a"), 1)[2] == "–"
    assert "are not compared" in tables.difference_tables(result)[0].note
    shared = made_up(answers | {"fine": {"true": 8, "grouped": 7}})
    assert column(shared.table(), 1)[2] == "0.90 (0.00)*g" and len(shared.differences) == 2


def test_a_reference_gives_paired_differences(made_up, rng):
    base = rng.integers(0, 7, 40)
    true = {"old": base, "new": base + rng.integers(0, 3, 40)}
    result = made_up(
        {name: lambda cell, r: (int(true[cell["method"]][r]),) for name in true}, "table.reference=old"
    )
    gains = (true["new"] - base) / 10
    assert column(result.table(digits=4), 1) == [
        f"{base.mean() / 10:.4f} ({stats.sem(base / 10):.4f})",
        f"{gains.mean():+.4f} ({stats.sem(gains):.4f})*",
    ]
    assert result.differences["other"].tolist() == ["old"]
    with pytest.raises(kb.InputError, match="did you mean 'old'"):
        result.table(reference="olde")


def test_short_times_keep_their_digits_and_the_oracles_cut_is_named(made_up):
    result = made_up(
        {"quick": {"true": 1, "cpu_seconds": 0.00012, "ranks": [1, 5]}}, metrics=["matched_power"]
    )
    table = result.table(measures=["cpu_seconds", "matched_power"])
    assert column(table, 0) == ["0.00012 (0.00000)"] and table.frame.columns[1] == (
        "Power at an oracle's cut",
    )
    assert "not the power at equal realised FDR" in table.note


def test_a_varied_study_has_a_row_for_each_change_and_states_its_baseline(made_up):
    vary = {"scenario.n": [20, 40], "scenario.rho": [0, 0.3], "amplitude": [0.5, 2]}
    table = made_up({"a": (2,), "b": (3,)}, vary=vary).table(rows="vary")
    assert [heading for (heading,) in table.rows] == [
        "n = 20",
        "n = 40",
        "ρ = 0",
        "ρ = 0.3",
        "amplitude = 0.5",
        "amplitude = 2",
    ]
    assert "Baseline: n = 30, ρ = 0.3, amplitude = 1." in table.note and len(table.columns) == 4


def test_a_swept_setting_that_the_method_ignores_is_pointed_out(made_up):
    word = "method.a.correction=bh,by"
    assert "method.a.correction changed no result" in made_up({"a": (2,)}, word, replications=2).table().note
    answer = {"a": lambda cell, _: (2 + (cell["method.a.correction"] == "bh"),)}
    assert "changed no result" not in made_up(answer, word, replications=2).table().note


def test_settings_are_put_in_words(made_up):
    result = made_up({"careful": (1,)})
    result.summary["settings"] = (
        "sampler=ShrinkageSampler, statistic=LightGBMGain, screen=false, statistic.steps=5"
    )
    words = "careful (shrinkage sampler, light GBM gain statistic, without screen, statistic steps = 5)"
    assert result.table().frame.index[0] == (words,)


@pytest.mark.parametrize(
    ("methods", "words", "parts"),
    [
        (6, "scenario.rho=0,0.3,0.6", 1),
        (6, "scenario.rho=0,0.3,0.6 table.width=3.2", None),
        (3, "scenario.rho=range(0,0.9,0.1) table.rows=method table.measures=[fdr,power,cpu_seconds]", None),
        (7, "scenario.rho=0,0.3,0.6 amplitudes=[1,2,3,4] scenarios=[ar1_linear,ar1_binary]", None),
    ],
)
def test_a_table_fits_its_page_at_8_points_or_more_and_loses_no_entry(
    made_up, compiled, methods, words, parts
):
    names = [f"Knockoffs with a long name, and {'W' * place} more" for place in range(methods)]
    result = made_up(
        {name: (place + 1, place) for place, name in enumerate(names)}, *words.split(), replications=3
    )
    table = result.table()
    pieces = typesetting.parts(table)
    shown = np.zeros((len(table.rows), len(table.columns)))
    for piece in pieces:
        shown[np.ix_(piece.rows, piece.columns)] += 1
    assert (shown == 1).all() and parts in (None, len(pieces))
    assert min(map(int, re.findall(r"fontsize\{(\d+)", table.latex))) >= 8
    full = [table for table, _ in tables.summary_tables(result)] + tables.difference_tables(result)
    body = rf"\begin{{table}}\centering\caption{{A caption.}}{table.latex}\end{{table}}\clearpage"
    log = compiled(
        body + "".join(map(typesetting.as_floats, full)), NO_SHRINKING + rf"\textwidth={table.width}in"
    )
    assert "Overfull" not in log and "Float too large" not in log
