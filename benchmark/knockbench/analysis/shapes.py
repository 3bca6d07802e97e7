"""Which shapes and products the conventional model needs.

A wrong shape for one variable biases the effects of all that go with it, so each is checked with the others
in the model. Score tests propose bends and products, and Wald's tests then remove pieces one at a time. A
skewed variable starts with both its logarithm or ranks and its plain values, and keeps whichever fits.
"""

from collections.abc import Collection, Sequence
from itertools import combinations

from knockbench.analysis.model import Model, Piece, width
from knockbench.analysis.regression import Coefficients, Regression, Test
from knockbench.analysis.variables import BEND, LINE, Variable

LEVEL = 0.01  # at which a check fails; for products, shared among those that are tried
LENIENT = 0.05  # where the method's own model had the piece, or where nothing else explains a finding
_MOST_PAIRED = 8  # the strongest variables, whose products with one another are all tried
_MOST_PRODUCTS = 10
_WIDEST_PRODUCT = 6  # columns

Hints = Collection[
    frozenset[Variable]
]  # the variables with a curve, and the pairs, in the method's own model


def with_shapes(
    regression: Regression,
    variables: Sequence[Variable],
    held: Sequence[Piece] = (),
    hints: Hints = (),
    treatment: Variable | None = None,
) -> Model:
    """The model of the `held` pieces and these variables; or of their products with a `treatment`."""

    def piece(variable: Variable, form: str) -> Piece:
        return Piece(variable, form, treatment, treatment.usual) if treatment else Piece(variable, form)

    start = _with_parents([piece(each, form) for each in variables for form in each.simple])
    if width({*held, *start}) > regression.room:
        start = _with_parents([piece(each, each.usual) for each in variables])
    model = Model.of(regression, [*held, *start])
    levels = {each: LEVEL for each in start if each not in held and each.partner is treatment}
    bends = {}
    for each in variables:
        if BEND in each.forms:
            doubt = frozenset([each]) in hints or model.test(model.own(each, treatment)).p_value > LEVEL
            bends[piece(each, BEND)] = LENIENT if doubt else LEVEL
    return _pruned(_extended(model, bends), levels | bends, held, required=True)


def with_products(
    model: Model,
    findings: Sequence[Variable],
    others: Sequence[Variable],
    hints: Hints = (),
    treatment: Variable | None = None,
) -> Model:
    """The model with the products that it needs, and without the bends that stood in for them.

    The strongest variables but the `treatment` are tried in pairs. One of the `findings` that has no clear
    effect of its own is tried with every variable, among them the `others` that the model does not hold.
    """
    p_values = {
        each: model.test(model.own(each)).p_value for each in model.variables if each is not treatment
    }
    pairs = list(combinations(sorted(p_values, key=p_values.__getitem__)[:_MOST_PAIRED], 2))
    everyone = list(dict.fromkeys([*p_values, *others]))
    for finding in findings:
        hinted = [each for each in everyone if frozenset([finding, each]) in hints]
        partners = everyone if p_values[finding] > LEVEL else hinted
        pairs += [(finding, each) for each in partners if each is not finding]
    forms = {each: model.simple_form(each)[0] if each in p_values else each.usual for each in everyone}
    products = {frozenset([a, b]): Piece(a, forms[a], b, forms[b]) for a, b in pairs if not model.own(a, b)}
    levels = {
        piece: LENIENT if pair in hints else LEVEL / len(products)
        for pair, piece in products.items()
        if piece.width <= _WIDEST_PRODUCT or pair in hints
    }
    larger = _extended(model, levels, _MOST_PRODUCTS)
    if larger is model:
        return model
    levels |= {piece: LENIENT for piece in model.pieces if piece.form == BEND}
    return _pruned(larger, levels, [piece for piece in model.pieces if piece not in levels], required=False)


def with_all_bends(model: Model, variables: Sequence[Variable], treatment: Variable | None = None) -> Model:
    """The model in which all these variables are curves, as far as there is room."""
    pieces = list(model.pieces)
    for each in variables:
        bend = Piece(each, BEND, treatment, treatment.usual) if treatment else Piece(each, BEND)
        if BEND in each.forms and width({*pieces, *_with_parents([bend])}) <= model.regression.room:
            pieces += _with_parents([bend])
    return model.refit(pieces)


def _with_parents(pieces: Sequence[Piece]) -> list[Piece]:
    return list(dict.fromkeys(each for piece in pieces for each in [*_with_parents(piece.parents), piece]))


def _extended(model: Model, levels: dict[Piece, float], most: int | None = None) -> Model:
    """The model with the pieces whose score tests pass their levels, the strongest first while they fit."""
    tests = dict(zip(levels, model.score_tests(list(levels)), strict=True))
    passing = [piece for piece, test in tests.items() if test.p_value < levels[piece]]
    pieces = list(model.pieces)
    for piece in sorted(passing, key=lambda each: tests[each].df - tests[each].chi_square)[:most]:
        if width({*pieces, *_with_parents([piece])}) <= model.regression.room:
            pieces += _with_parents([piece])
    return model.refit(pieces)


def _pruned(model: Model, levels: dict[Piece, float], held: Collection[Piece], required: bool) -> Model:
    """The model without the pieces that fail their levels, the weakest first, and without unneeded parents.

    If they are `required`, each variable or product keeps at least one piece.
    """
    chosen = [piece for piece in model.pieces if piece in levels]
    fits: Sequence[Coefficients] = model.fits
    places = {piece: model.places([piece]) for piece in chosen}

    def test(piece: Piece) -> Test:
        return Test.of([fit.wald(places[piece]) for fit in fits], piece.width)

    def is_last(piece: Piece) -> bool:
        return required and not any(each != piece and each.variables == piece.variables for each in chosen)

    while True:
        needed = {parent for piece in chosen for parent in _with_parents(piece.parents)}
        tests = {each: test(each) for each in chosen if each not in needed and not is_last(each)}
        failing = [piece for piece in tests if tests[piece].p_value >= levels[piece]]
        if not failing:
            break
        # A bend goes before either line, so that the lines are compared with each other alone.
        weakest = max(failing, key=lambda each: (each.form == BEND, tests[each].p_value))
        chosen.remove(weakest)
        fits = [fit.without(places[weakest]) for fit in fits]
    # Where the plain values of a skewed variable show nothing either, its usual form is the safer to look at.
    unclear = [each for each in chosen if each.form == LINE and is_last(each)]
    unclear = [each for each in unclear if test(each).p_value > LENIENT and each.variable.usual != LINE]
    chosen = [each._replace(form=each.variable.usual) if each in unclear else each for each in chosen]
    return model.refit([*held, *_with_parents(chosen)])
