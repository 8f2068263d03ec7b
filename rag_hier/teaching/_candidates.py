"""Possible merges, as a student reads them."""

import html
from typing import Any, NamedTuple


class Candidate(NamedTuple):
    """A merge that could be made, and where its score comes from.

    Attributes
    ----------
    regions : tuple
        The names of the regions, which `Stepper.merge` takes.
    score : float
        The probability that they should stay apart, or the cost of merging them.
    operands : dict of float
        The score that each operand of the criterion gives alone, by its ``repr``.
    shares : dict of float
        The part of the score that each operand answers for, from 0 to 1: of the hazard in
        ``a | b``, of the total in ``a + b`` and in a mixture, all or none in a maximum or a
        minimum. It is empty for a score that is not made of parts, such as a product.
    """

    regions: tuple[Any, ...]
    score: float
    operands: dict[str, float]
    shares: dict[str, float]

    def __repr__(self) -> str:
        names, score, *parts = _cells(self)
        sources = ", ".join(map("{} {}".format, self.operands, parts))
        return f"<Candidate {names}: {score}{sources and ' from '}{sources}>"


class Candidates(list[Candidate]):
    """A list of `Candidate`, the best first, that prints as a table."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Candidates(found) if isinstance(index, slice) else found

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def _repr_html_(self) -> str:
        def line(row: list[str], tag: str) -> str:
            cells = (f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in row)
            return f"<tr>{''.join(cells)}</tr>"

        head, *rows = self._rows()
        return f"<table>{line(head, 'th')}{''.join(line(row, 'td') for row in rows)}</table>"

    def _rows(self) -> list[list[str]]:
        if not self:
            return [["no candidates"]]
        return [["regions", "score", *self[0].operands], *map(_cells, self)]


def _cells(candidate: Candidate) -> list[str]:
    regions, score, operands, shares = candidate
    parts = [
        f"{value:.4g} ({shares[name]:.0%})" if shares else f"{value:.4g}"
        for name, value in operands.items()
    ]
    return [", ".join(map(str, regions)), f"{score:.4g}", *parts]
