"""The table of sets by methods, as CSV, Markdown and LaTeX. Names are escaped in each."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mil.evaluation._spreadsheet import format_csv
from mil.evaluation._statistics import Measure

LATEX_ESCAPES = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {character: f"${character}$" for character in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"±": r"$\pm$", "†": r"$^\dagger$", "\n": " "}
)


class ScoreCell(NamedTuple):
    """One method's score on one set. `is_worse` means significantly below the set's best."""

    mean: float
    spread: float | None
    is_best: bool
    is_worse: bool


@dataclass(frozen=True)
class ScoreTable:
    """A row for each set and a column for each method, and a last row of mean ranks.

    `cells` are by (set, method), and may have gaps. `summary` says what was run, for the caption.
    """

    sets: Sequence[str]
    methods: Sequence[str]
    cells: Mapping[tuple[str, str], ScoreCell]
    ranks: Mapping[str, float]
    measure: Measure
    summary: str

    def to_csv(self) -> str:
        """Return CSV with two columns for each method: its mean and its spread."""
        titles = (self.measure.title, f"± {self.measure.spread_title}")
        header = [f"{method}: {title}" for method in self.methods for title in titles]
        rows: list[list[object]] = [["set", *header]]
        for name in self.sets:
            row: list[object] = [name]
            for method in self.methods:
                cell = self.cells.get((name, method))
                row += [_round(cell.mean), _round(cell.spread)] if cell else [None, None]
            rows.append(row)
        if self.ranks:
            row = ["mean rank"]
            for method in self.methods:
                row += [_round(self.ranks[method]), None]
            rows.append(row)
        return format_csv(rows)

    def to_markdown(self) -> str:
        """Return a Markdown table, with the caption as a paragraph below it."""
        header, *body = self._format_rows(_escape_markdown, bold="**{}**")
        rule = ["---"] * len(header)
        lines = [f"| {' | '.join(row)} |" for row in [header, rule, *body]]
        return "\n".join([*lines, "", _escape_markdown(self._write_caption())]) + "\n"

    def to_latex(self) -> str:
        """Return a LaTeX `table` environment."""
        rows = self._format_rows(_escape_latex, bold=r"\textbf{{{}}}")
        header, *body = (rf"{' & '.join(row)} \\" for row in rows)
        alignment = "l" + "c" * len(self.methods)
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_escape_latex(self._write_caption())}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
        ]
        set_rows = body[: len(self.sets)]
        rank_rows = body[len(self.sets) :]
        for section in ([header], set_rows, rank_rows):
            if section:
                lines += [r"\hline", *section]
        lines += [r"\hline", r"\end{tabular}", r"\end{table}"]
        return "\n".join(lines) + "\n"

    def _format_rows(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        """Return the header and the rows as text. `bold` is a template for the best mean."""

        def format_cell(cell: ScoreCell | None) -> str:
            if cell is None:
                return "-"
            text = f"{cell.mean:.1f}"
            if cell.is_best and len(self.methods) > 1:
                text = bold.format(text)
            if cell.spread is not None:
                text += f" {escape('±')} {cell.spread:.1f}"
            if cell.is_worse:
                text += escape("†")
            return text

        rows = [["set", *map(escape, self.methods)]]
        for name in self.sets:
            cells = [format_cell(self.cells.get((name, method))) for method in self.methods]
            rows.append([escape(name), *cells])
        if self.ranks:
            rows.append(["mean rank", *(f"{self.ranks[method]:.2f}" for method in self.methods)])
        return rows

    def _write_caption(self) -> str:
        """Return what was run, and the meaning of those signs that the table uses."""
        caption = f"{self.measure.title}: {self.summary}"
        if any(cell.spread is not None for cell in self.cells.values()):
            caption += f" {self.measure.spread_note}"
        if any(cell.is_worse for cell in self.cells.values()):
            caption += (
                " † is below the set's best at the 5% level, with Holm's correction, by "
                f"{self.measure.test_note}."
            )
        return caption


def _round(value: float | None) -> float | None:
    return None if value is None else round(value, 2)


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$~&]", r"\\\g<0>", " ".join(text.split()))


def _escape_latex(text: str) -> str:
    return text.translate(LATEX_ESCAPES)
