"""Hidden Markov and Metropolised knockoffs: exchangeable by enumeration."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from threadpoolctl import threadpool_limits

import knockbench as kb
from knockbench.config.methods import load_method
from knockbench.covariates.choices import at_random
from knockbench.covariates.hmm.chain import chain_knockoffs
from knockbench.covariates.hmm.fit import expected_counts, fit_hidden_markov
from knockbench.covariates.hmm.model import MISSING, HiddenMarkov
from knockbench.covariates.metropolised import metropolise
from knockbench.methods.interface import is_oracle, prepare


def every(*sizes):
    return np.array(list(product(*map(range, sizes))))


class Scripted:
    """Makes each row take given choices, and keeps the chance that the sampler would have made them."""

    def __init__(self, choices):
        self.choices, self.chance = iter(choices.T), np.ones(len(choices))

    def __call__(self, weights):
        choice = next(self.choices)
        self.chance *= weights[choice, np.arange(len(choice))] / weights.sum(axis=0)
        return choice


def assert_exchangeable(values, chance, runs):
    """`values` (cases, blocks, p) keep their law when a run is swapped with one of its copies."""
    law = np.zeros([values.max() + 1] * values[0].size)
    np.add.at(law, tuple(values.reshape(len(values), -1).T), chance)
    assert law.sum() == pytest.approx(1)
    assert (chance @ (values[:, 0] != values[:, 1])).min() > 0.001  # copying would pass too
    for block, run in product(range(1, values.shape[1]), runs):
        axes = np.arange(law.ndim).reshape(values.shape[1:])
        axes[0, run], axes[block, run] = axes[block, run], axes[0, run]
        assert np.abs(law - law.transpose(axes.ravel())).max() < 1e-13


def random_model(p, states, strands, rng, stay=0.0, alike=1.0):
    moves = stay * np.eye(states) + (1 - stay) * rng.dirichlet(np.ones(states), (p, states))
    moves[0] = moves[0].mean(axis=0)
    emits = rng.dirichlet(np.full(2 if strands == 2 else 3, alike), (p, states))
    return HiddenMarkov(moves, emits, np.full(p, 2), strands)


def path_chance(moves, paths):
    before = np.c_[np.zeros(len(paths), int), paths[:, :-1]]
    return moves[np.arange(len(moves)), before, paths].prod(axis=1)


def every_story(model):
    """All that the strands can do: the states and symbols (stories, strands, p), and the chance."""
    p, states, symbols = model.emits.shape
    stories = every(*[states * symbols] * (model.strands * p)).reshape(-1, model.strands, p)
    path, symbol = np.divmod(stories, symbols)
    chance = path_chance(model.moves, path.reshape(-1, p)).reshape(-1, model.strands).prod(axis=1)
    return path, symbol, chance * model.emits[np.arange(p), path, symbol].prod(axis=(1, 2))


def rows_of(model, n, rng):
    choose, state, columns = at_random(rng), np.zeros(model.strands * n, int), []
    for moves, emits in zip(model.moves, model.emits, strict=True):
        state = choose(moves[state].T)
        columns.append(choose(emits[state].T).reshape(model.strands, n).sum(axis=0))
    return np.array(columns).T


@pytest.mark.parametrize(
    ("states", "copies", "starts"),
    [(3, 1, [0, 1, 2, 3]), (3, 1, [0, 1]), (2, 2, [0, 1, 2, 3]), (2, 2, [0, 2, 3])],
)
def test_knockoffs_of_a_markov_chain_are_exchangeable_by_enumeration(states, copies, starts, rng):
    moves, cases = random_model(4, states, 1, rng).moves, every(*[states] * (4 * (copies + 1)))
    path, choose = cases[:, :4], Scripted(cases[:, 4:])
    drawn = chain_knockoffs(path.T, moves, np.array(starts), copies, choose)
    values = np.concatenate([path.T[None], drawn]).transpose(2, 0, 1)
    runs = [list(range(*ends)) for ends in pairwise([*starts, 4])]
    assert_exchangeable(values, path_chance(moves, path) * choose.chance, runs)


@pytest.mark.parametrize(("strands", "p", "top"), [(1, 3, [2, 2, 2]), (2, 2, [2, 2]), (2, 2, [1, 2])])
def test_hidden_markov_knockoffs_are_exchangeable_by_enumeration(strands, p, top, rng):
    model = random_model(p, 2, strands, rng)
    model = HiddenMarkov(model.moves, model.emits, np.array(top), strands)
    _, symbol, chance = every_story(model)
    rows, which = np.unique(np.minimum(symbol.sum(axis=1), top), axis=0, return_inverse=True)
    cases = every(len(rows), *[2] * (2 * strands * p), *[model.emits.shape[2]] * (strands * p))
    codes, paths, later = rows[cases[:, 0]], cases[:, 1 : 1 + strands * p], cases[:, 1 + strands * p :]
    # After the paths, one call chooses for all strands, laid end to end.
    first = Scripted(paths)
    second = Scripted(np.vstack([later[:, strand::strands] for strand in range(strands)]))
    calls = iter([first] * (strands * p) + [second] * (2 * p))
    drawn = model.knockoffs(codes.T, np.arange(p), 1, lambda weights: next(calls)(weights))
    chance = (
        np.bincount(which, chance)[cases[:, 0]]
        * first.chance
        * second.chance.reshape(strands, -1).prod(axis=0)
    )
    assert_exchangeable(np.stack([codes, drawn[0].T], axis=1), chance, [[j] for j in range(p)])


@pytest.mark.parametrize(("strands", "states"), [(1, 2), (1, 9), (2, 2), (2, 5)])
def test_the_e_step_agrees_with_enumeration(strands, states, rng):
    model, row = random_model(3, states, strands, rng), np.array([1, MISSING, 2])
    path, symbol, chance = every_story(model)
    chance *= (symbol.sum(axis=1) == row)[:, row != MISSING].all(axis=1)
    assert model.forward(row[:, None])[1].prod() == pytest.approx(chance.sum())
    moved, emitted = np.zeros_like(model.moves), np.zeros_like(model.emits)
    posterior = chance[:, None, None] / chance.sum()
    np.add.at(moved, (np.arange(1, 3), path[..., :-1], path[..., 1:]), posterior)
    np.add.at(emitted, (np.arange(3), path, symbol), posterior * (row != MISSING))
    counts = expected_counts(model, row[:, None])
    assert np.allclose(counts[0][1:], moved[1:]) and np.allclose(counts[1], emitted)


@pytest.mark.parametrize("strands", [1, 2])
def test_em_predicts_new_rows_nearly_as_well_as_the_true_model(strands, rng):
    true = random_model(20, 3, strands, rng, stay=0.9, alike=0.2)
    seen, new = rows_of(true, 1000, rng).T, rows_of(true, 1000, rng).T
    fits = [fit_hidden_markov(seen, true.top, states, strands, 30, rng) for states in (1, 12)]
    independent, fitted, best = (np.log(each.forward(new)[1]).mean() for each in (*fits, true))
    assert fitted - independent > 0.8 * (best - independent) > 0.05


@pytest.mark.parametrize(("tries", "p"), [(1, 4), (2, 3)])
def test_metropolised_knockoffs_are_exchangeable_by_enumeration(tries, p, rng):
    moves = random_model(p, 3, 1, rng).moves

    def link(j, previous, value):
        inside = (np.abs(previous - 1) <= 1) & (np.abs(value - 1) <= 1)
        return inside * moves[j, previous.astype(int) % 3, value.astype(int) % 3]

    cases = every(*[3] * p, *[2 * tries, 2] * p)
    X, choose = cases[:, :p], Scripted(cases[:, p:])
    with np.errstate(all="ignore"):  # the script also forces choices that have no chance
        drawn = metropolise(X.astype(float), kb.ChainDensity(link), np.ones(p), tries, choose)
    possible = (np.abs(drawn - 1) <= 1).all(axis=1)
    values, chance = np.stack([X, drawn.astype(int)], axis=1), path_chance(moves, X) * choose.chance
    assert_exchangeable(values[possible], chance[possible], [[j] for j in range(p)])


def test_the_student_chain_follows_its_density(rng):
    design = kb.StudentChain(4000, 3, 0.6)(rng)
    X, law = design.X, stats.t(5, scale=0.8 * np.sqrt(3 / 5))
    assert stats.kstest(X[:, 2] - 0.6 * X[:, 1], law.cdf).pvalue > 0.001
    assert np.allclose(
        design.density.link(2, X[:, 1], X[:, 2]), law.pdf(X[:, 2] - 0.6 * X[:, 1]) / law.pdf(0)
    )
    assert np.allclose(design.density.link(0, 0, X[:, 0]), law.pdf(0.8 * X[:, 0]) / law.pdf(0))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(2, 40), st.integers(1, 5), st.integers(1, 5))
def test_hidden_markov_knockoffs_take_their_columns_values_on_any_scale(n, p, levels):
    X, sampler = np.random.default_rng(0).integers(levels, size=(n, p)), kb.HiddenMarkovSampler(3, steps=3)
    drawn = sampler(X, np.random.default_rng(1))
    assert all(np.isin(drawn[:, j], X[:, j]).all() for j in range(p))
    assert np.array_equal(sampler(3 * X - 7, np.random.default_rng(1)), 3 * drawn - 7)


def test_groups_of_markers_get_freer_knockoffs_that_pass_the_swap_test(rng):
    X, groups = rows_of(random_model(30, 4, 2, rng, stay=0.97, alike=0.2), 800, rng), np.arange(30) // 5
    single, grouped = kb.HiddenMarkovSampler(6)(X, rng), kb.HiddenMarkovSampler(6)(X, rng, groups=groups)
    assert stats.ttest_rel((grouped != X).sum(axis=1), (single != X).sum(axis=1)).statistic > 3
    assert kb.swap_test(X, grouped, rng, groups=groups).p_value > 0.001


def test_the_number_of_threads_changes_nothing(rng):
    X, drawn = rng.binomial(2, 0.4, (300, 10)), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            drawn.append(kb.HiddenMarkovSampler(5, steps=4)(X, np.random.default_rng(1)))
    assert np.array_equal(*drawn)


def test_a_filled_in_genotype_is_repeated(rng):
    gaps = rng.random((100, 5)) < 0.1
    X = np.where(gaps, rng.random(gaps.shape), rng.binomial(2, 0.4, gaps.shape))
    drawn = kb.HiddenMarkovSampler(3)(X, rng, gaps=gaps)
    assert np.array_equal(drawn[gaps], X[gaps]) and np.isin(drawn[~gaps], [0, 1, 2]).all()


def test_what_the_samplers_cannot_take_is_refused(rng):
    X, method = rng.standard_normal((50, 4)), load_method("knockoff_metropolised").build()
    assert is_oracle(method)
    with pytest.raises(kb.NotApplicable, match="true density"):
        prepare(method, kb.Design(X), 0.1, rng)
    with pytest.raises(kb.InputError, match="not negative"):
        kb.MetropolisedSampler()(X, rng, density=kb.ChainDensity(lambda j, previous, value: -(value**2)))
    with pytest.raises(kb.NotApplicable, match="discrete columns"):
        kb.HiddenMarkovSampler()(X, rng)
    with pytest.raises(kb.NotApplicable, match="limited to"):
        kb.HiddenMarkovSampler(states=2000)(np.tile([[0], [1], [2]], 4), rng)
