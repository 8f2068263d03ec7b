import builtins
import random

import pytest

from rag_hier import criteria as cr
from rag_hier.cli._expression import parse_criterion

A, B, COST = cr.ClassMismatch("classes"), cr.PoissonPoints(expected=20), cr.Ward("tone")
EXAMPLES = [
    A | B & cr.UniformPoints(5),
    cr.mixture([A, B], [0.25, 0.75]),
    cr.maximum(A, cr.minimum(B, COST.as_probability(3))),
    -COST / cr.Length() ** 0.5 + 2 * A.hazard() - 1e-9,
    COST.using(tone="lab"),
    cr.BoundaryQuantile("profile", 0.9),
    cr.BooleanMarkers([1, 2.5], density=0.1) | cr.PoissonLines(expected=3, direction=[0, 1]),
]
TOKENS = [
    *cr.__all__,
    *"()[]{},:.|&+-*/=@%~ '\"\\\n\0é",
    *("**", "()", "'tone'", "expected=", "hazard", "using", "__class__", "lambda", "None", "True"),
    *("0", "-1", "0.5", "1e999", "inf", "1j", "9" * 400, "b''", "f'{x}'", "...", "for x in"),
]


@pytest.mark.parametrize("criterion", EXAMPLES, ids=repr)
def test_a_repr_parses_back(criterion):
    assert parse_criterion(repr(criterion)) == criterion


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "invalid syntax"),
        ("Ward('tone'", "never closed"),
        ("2 + 2", "no criterion"),
        ("Ward", r"call Ward\(...\)"),
        ("Ward(tone)", "quote 'tone'"),
        ("Ward('tone') | Length()", "takes probabilities"),
        ("open('made', 'w')", "open is unknown"),
        ("Length().scores(0)", "scores is unknown"),
        ("Length().__class__", "not allowed"),
        ("combine(max, Length())", "combine is unknown"),
        ("maximum(*[Length()])", "not allowed"),
        ("(lambda: Length())()", "cannot be called"),
        ("Length() * 9 ** 9 ** 9", "out of range"),
        ("Ward('a' * 10 ** 12)", "real numbers"),
        ("Length() * (1 / 0)", "division by zero"),
        ("-" * 5000 + "Length()", "nested too deeply"),
        ("Length()" + " " * 10_000, "longer than"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_not_a_criterion_is_named(text, message):
    with pytest.raises(ValueError, match=f"--criterion: .*{message}"):
        parse_criterion(text)


def spliced(rng):
    text = repr(rng.choice(EXAMPLES))
    for _ in range(rng.randint(1, 2)):
        start = rng.randrange(len(text) + 1)
        text = text[:start] + rng.choice(TOKENS) + text[start + rng.choice([0, 1, 1, 4]) :]
    return text


def grown(rng, depth=3):
    """Valid syntax, with arguments and operands of every wrong kind."""
    if depth == 0 or rng.random() < 0.2:
        atoms = "0", "2", "0.5", "-1", "inf", "9" * 400, "None", "True", "'tone'", "''", "[]", "{}"
        return rng.choice([*atoms, repr(A), repr(B), repr(COST)])
    parts = [grown(rng, depth - 1) for _ in range(2)]
    keyword = rng.choice(["", "", "expected=", "density=", "stat=", "tone="])
    arguments = rng.choice(["", keyword + parts[0], f"{parts[0]}, {keyword}{parts[1]}"])
    return rng.choice(
        [
            f"{rng.choice(cr.__all__)}({arguments})",
            f"{rng.choice(cr.__all__)}({arguments})",
            f"({parts[1]}).{rng.choice(['hazard', 'using', 'as_probability'])}({arguments})",
            f"({parts[0]} {rng.choice(['|', '&', '+', '-', '*', '/', '**'])} {parts[1]})",
            rng.choice(["[{}, {}]", "({}, {})", "{{{}: {}}}"]).format(*parts),
        ]
    )


@pytest.mark.parametrize("make", [spliced, grown])
def test_any_text_is_a_criterion_or_a_value_error(make, monkeypatch):
    rng, n_parsed = random.Random(0), 0
    for text in (make(rng) for _ in range(4000)):
        try:
            with monkeypatch.context() as patch:
                patch.delattr(builtins, "eval")
                criterion = parse_criterion(text)
        except ValueError as error:
            assert str(error).startswith("--criterion: "), text
        else:
            assert parse_criterion(repr(criterion)) == criterion, text
            n_parsed += 1
    assert n_parsed > 100
