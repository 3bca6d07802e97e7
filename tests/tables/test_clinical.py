"""Repeated patients, strata, entry times, competing events, leaks and depths."""

import numpy as np
import pandas as pd
import pytest

import knockbench as kb
from knockbench.errors import InputError
from knockbench.tables.arguments import read_arguments
from knockbench.tables.dataset import Request, load_dataset


@pytest.fixture
def visits(rng):
    """Sixty patients with one to six visits, in no order."""
    patients = pd.DataFrame({"age": rng.uniform(30, 80, 60), "sex": rng.integers(2, size=60)})
    patients["arm"] = rng.integers(2, size=60)
    table = patients.loc[patients.index.repeat(rng.integers(1, 7, 60))].rename_axis("who").reset_index()
    table = table.assign(lab=rng.normal(size=len(table)), y=rng.normal(size=len(table)))
    return table.sample(frac=1, random_state=0, ignore_index=True)


def test_repeats_are_seen_without_an_identifier(visits, save):
    with pytest.raises(InputError, match="repeat patients.*'age', 'sex', 'arm'.*--subject"):
        load_dataset(Request(save(visits.drop(columns="who")), "y"))
    with pytest.raises(InputError, match="repeat patients.*subject="):
        kb.select(visits[["age", "sex", "arm", "lab"]].to_numpy(), visits.y)


def test_two_discrete_rows_for_each_patient_are_seen(rng):
    patients = np.column_stack([rng.integers(30, 80, 200), rng.integers(3, size=(200, 5))])
    X = np.column_stack([patients.repeat(2, axis=0), np.arange(400) % 2])
    with pytest.raises(InputError, match="repeat patients"):
        kb.select(rng.permutation(X), rng.normal(size=400))


@pytest.mark.parametrize("n", [40, 300, 3000])
def test_discrete_and_derived_columns_are_no_repeats(n, rng):
    age, haplotypes = rng.integers(20, 90, n), rng.integers(2, size=(6, 30))
    genotypes = haplotypes[rng.integers(6, size=n)] + haplotypes[rng.integers(6, size=n)]
    derived = np.column_stack([age, (age - 50) ** 2, age // 10, np.log(age), np.sin(age / 8)])
    factorial = np.resize(np.indices((20, 2, 2, 2)).reshape(4, -1).T, (n, 4))
    for X in (genotypes, derived, factorial, np.column_stack([age, genotypes[:, :4]])):
        assert len(read_arguments(X, rng.normal(size=n)).kept) == X.shape[1]


@pytest.mark.parametrize(
    ("name", "repeats"),
    [("pbcseq", True), ("colon", True), ("cgd", True), ("pbc", False), ("flchain", False)],
)
def test_repeats_in_clinical_tables(name, repeats, real_data, rng):
    table = pd.read_csv(real_data / f"clinical/{name}.csv").sample(frac=1, random_state=0)
    X, y = table.drop(columns=["id", "random"], errors="ignore"), rng.normal(size=len(table))
    if repeats:
        with pytest.raises(InputError, match="repeat patients"):
            read_arguments(X, y)
    else:
        assert "age" in read_arguments(X, y).data.covariates.names


def test_the_command_and_select_build_one_design(visits, save, rng):
    table = visits.assign(trial=visits.who % 3, dose=np.array(["none", "low", "high"])[visits.who // 20])
    table.loc[::7, "lab"] = table.loc[::9, "trial_day"] = np.nan
    table["grade"] = np.where(table.index % 11, rng.integers(1, 5, len(table)), np.nan)
    roles = {"subject": "who", "strata": "trial", "treatment": "dose", "adjust": ["grade", "age"]}
    data = load_dataset(Request(save(table), "y", **roles))
    assert data.adjust_coding == ["'grade' as 4 categories", "'age' as a curve"]
    assert (data.covariates.names, data.design.arms) == (["sex", "arm", "lab"], 3)
    assert np.isnan(data.design.adjust[:, :3]).all(axis=1).tolist() == table.grade.isna().tolist()
    for given in (roles, {role: table[name] for role, name in roles.items()}):
        design = read_arguments(table.drop(columns="y"), table.y, **given).data.design
        for name in ("X", "subject", "strata", "treatment", "adjust"):
            np.testing.assert_array_equal(getattr(design, name), getattr(data.design, name))


def test_patients_repeat_in_the_outcome_file(frame, save):
    samples = frame.rename(columns={"patient": "sample"})
    clinical = save(samples[["sample", "y"]].assign(patient=np.arange(40) // 2), "clinical.csv")
    request = {"table": save(samples.drop(columns="y")), "outcome": "y", "outcome_file": clinical}
    with pytest.raises(InputError, match="clinical.csv has repeated.*--subject 'patient'"):
        load_dataset(Request(**request))
    assert load_dataset(Request(**request, subject="patient")).design.subject.max() == 19


def test_visits_join_to_their_patients_outcome(visits, save, rng):
    clinical = pd.DataFrame({"who": np.arange(60), "z": rng.normal(size=60)})
    request = Request(save(visits), "z", outcome_file=save(clinical, "clinical.csv"), subject="who")
    assert load_dataset(request).response.outcome.values.tolist() == clinical.z[visits.who].tolist()


def test_tcga_samples_joined_to_xena(real_data, save, rng):
    clinical = real_data / "layouts/LUAD_clinicalMatrix"
    samples = pd.read_csv(clinical, sep="\t", usecols=["sampleID", "_OS"]).dropna().sampleID
    genes = save(pd.DataFrame(rng.normal(size=(3, len(samples))), list("ABC"), samples).to_csv())
    data = load_dataset(Request(genes, "_OS", "_OS_IND", clinical, transpose=True))
    assert len(data.covariates.X) == samples[samples.str[13] == "0"].str[:12].nunique() < len(samples) - 100
    assert any("one tumour sample" in note for note in data.notes)


@pytest.fixture
def followed(frame, rng):
    return frame.assign(y=rng.uniform(5, 50, 40), status=np.arange(40) % 4 % 3)


def test_entry_times(followed, save, rng):
    table = followed.assign(status=followed.status > 0, entry=followed.y * rng.random(40))
    table.loc[0, "entry"] = table.y[0]
    with pytest.raises(InputError, match="'entry' looks like.*--entry"):
        load_dataset(Request(save(table), "y", "status"))
    data = load_dataset(Request(save(table), "y", "status", entry="entry"))
    assert data.response.outcome.entry.tolist() == table.entry[1:].tolist()
    assert "entry" not in data.covariates.names and "1 row that 'entry' leaves no time" in data.notes[0]


def test_competing_events(followed, save):
    data = load_dataset(Request(save(followed), "y", "status", event_value=["2"]))
    assert (2 * data.response.outcome.event + data.response.competing).tolist() == followed.status.tolist()
    assert "cause-specific" in data.notes[0]


@pytest.mark.parametrize("living", [None, "alive"])
def test_a_cause_of_death_is_a_leak(living, followed, save, rng):
    dead = np.arange(40) % 5 > 1
    table = followed.assign(status=dead, cause=np.where(dead, rng.choice(["heart", "lung"], 40), living))
    data = load_dataset(Request(save(table), "y", "status"))
    assert data.covariates.names == ["age", "stage", "cells", "gene"]
    assert any("outcome" in note and "'cause'" in note for note in data.notes)


def test_depths(rng):
    depths = rng.uniform(1, 7, (40, 1))
    counts, y = rng.poisson(depths * rng.uniform(20, 300, 60)), rng.normal(size=40)
    assert "--transform" in read_arguments(counts, y).data.warnings[0]
    assert not read_arguments(rng.poisson(300, (40, 60)), y).data.warnings
    logs = np.log(counts)
    expected = {
        "log-cpm": np.log2(1 + 1e6 * counts / counts.sum(axis=1, keepdims=True)),
        "clr": logs - logs.mean(axis=1, keepdims=True),
    }
    for transform, values in expected.items():
        data = read_arguments(counts, y, transform=transform).data
        np.testing.assert_allclose(data.covariates.X, values, atol=1e-12)
        np.testing.assert_allclose(data.adjust.X[:, 0], np.log(counts.sum(axis=1)))
        assert not data.warnings
    shares = counts / counts.sum(axis=1, keepdims=True)
    assert read_arguments(shares, y, transform="clr").data.adjust is None
    adjusted = read_arguments(counts, y, transform="clr", adjust=np.arange(40) % 4).data
    assert adjusted.adjust_coding[0].endswith("4 categories")
    assert adjusted.adjust_coding[1] == "'log depth' as a curve"
    with pytest.raises(InputError, match="'x0' is negative"):
        read_arguments(-counts, y, transform="clr")


def test_rare_counts_do_not_stand_in_for_a_depth_that_moves_the_outcome(rng):
    batch = rng.standard_normal(300)
    counts = rng.poisson(np.exp(batch)[:, None] * np.geomspace(0.5, 500, 40))
    y = batch + rng.standard_normal(300) / 2
    assert not len(kb.select(counts, y, 0.05, method="bh_screening", transform="log-cpm").selected)
    logged = np.log2(1 + 1e6 * counts / counts.sum(axis=1, keepdims=True))
    assert len(kb.select(logged, y, 0.05, method="bh_screening").selected) >= 3
