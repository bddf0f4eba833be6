"""Fold the code of hidden cells under their results, for a reader who wants it."""

from functools import cache

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from nnlab.book.pages.parse import Fence, Kind, Page

FORMATTER = HtmlFormatter(wrapcode=True)
BEHIND = {"en": "The code behind this", "zh": "背后的代码"}
CHECKS = {"en": "Code that computes and checks the text", "zh": "计算并核对正文的代码"}


def hidden_runs(page: Page) -> dict[int, list[int]]:
    """The numbers of adjacent hidden cells, by the index of their run's last part.

    A caption belongs to its cell, so it does not end a run.
    """
    runs: dict[int, list[int]] = {}
    end = None
    for i, (number, part) in enumerate(page.numbered()):
        if isinstance(part, Fence) and part.kind is Kind.HIDDEN:
            joins = end is not None and part.indent == page.fences[number - 2].indent
            runs[i] = [*(runs.pop(end) if end is not None and joins else ()), number]
            end = i
        elif isinstance(part, Fence) or (part.text.strip() and not part.alt):
            end = None
        elif part.alt and end is not None:
            runs[i], end = runs.pop(end), i
    return runs


@cache  # both editions fold the same code
def coloured(source: str) -> str:
    return highlight(source, PythonLexer(), FORMATTER).strip()


def fold(cells: list[Fence], has_output: bool, language: str) -> str:
    code = coloured("\n\n".join(cell.code for cell in cells))
    title = (BEHIND if has_output else CHECKS)[language]
    return (
        '<details class="nn-behind nn-screen-only" data-search-exclude>'
        f"<summary>{title}</summary>{code}</details>"
    )
