"""Reduce a page to the text that search may find and show.

A preview is the first two paragraphs that match, so every row, item and line of code
becomes a paragraph. Pictures are left out, and all that is folded but asides.
"""

import functools
import re
from html import escape, unescape

from bs4 import BeautifulSoup, Tag

PICTURE_EDGE = re.compile(r"(<svg\b|</svg>)")
CODE = re.compile(r"<pre\b.*?</pre>", re.DOTALL)
PLACE = re.compile("<p>\ue000(\\d+)</p>")
TAG = re.compile("<[^>]*>")
FORMULA = re.compile(r"<math\b.*?</math>", re.DOTALL)
UNSEEN = """details:not(.aside), template, [hidden], [data-search-exclude],
    .nn-figure > :not(figcaption), .nn-picture, .nn-player, .nn-slider"""
ACCENTS = {"¯": "\u0304", "‾": "\u0304", "^": "\u0302", "ˆ": "\u0302", "˙": "\u0307"}
SPACED = set("=≈<>≤≥←→")


def searchable(html: str) -> str:
    blocks: list[str] = []

    def set_aside(code: re.Match[str]) -> str:  # it has most of the tags
        blocks.append(code[0])
        return f"<p>\ue000{len(blocks) - 1}</p>"

    html = CODE.sub(set_aside, without_pictures(html))
    html = FORMULA.sub(lambda formula: as_text(formula[0]), html)
    page = BeautifulSoup(html, "html.parser")
    for element in page.select(UNSEEN):
        element.extract()
    for cell in page.select("td + td, th + th"):
        cell.insert(0, " · ")
    for element in page.find_all(["tr", "li", "figcaption"]):
        element.name = "div" if element.find("p") else "p"
    for element in page.find_all(["ul", "ol"]):
        element.unwrap()
    return PLACE.sub(lambda place: as_lines(blocks[int(place[1])]), str(page))


def as_lines(code: str) -> str:
    lines = unescape(TAG.sub("", code)).splitlines()
    kept = (escape(line, quote=False) for line in lines if line.strip())
    return "".join(f"<p><code>{line}</code></p>" for line in kept)


def without_pictures(html: str) -> str:
    """Drop all SVG, which is most of a page and slow to parse."""
    kept, depth = [], 0
    for piece in PICTURE_EDGE.split(html):
        depth += piece == "<svg"
        if not depth:
            kept.append(piece)
        depth -= piece == "</svg>"
    return "".join(kept)


@functools.cache  # most formulas recur, if only in the other language
def as_text(mathml: str) -> str:
    """An inline formula as a preview shows it. A displayed one is left out."""
    if 'display="block"' in mathml.partition(">")[0]:
        return ""
    return in_one_line(BeautifulSoup(mathml, "html.parser"))


def in_one_line(element: Tag) -> str:
    """MathML as HTML that says the same with `sub` and `sup` alone."""
    parts = [in_one_line(child) for child in element if isinstance(child, Tag)]
    match element.name, parts:
        case "annotation", _:
            return ""
        case "mtable", _:
            return "…"
        case "mover", [base, mark] if element.get("accent"):
            return base + ACCENTS.get(mark, mark)
        case "msup" | "mover", [base, above]:
            return f"{base}<sup>{above}</sup>"
        case "msub" | "munder", [base, below]:
            return f"{base}<sub>{below}</sub>"
        case "msubsup" | "munderover", [base, below, above]:
            return f"{base}<sub>{below}</sub><sup>{above}</sup>"
        case "mfrac", [above, below]:
            is_choice = element.get("linethickness") == "0"
            fraction = f"{grouped(above)}{' ' if is_choice else '/'}{grouped(below)}"
            beside = element.previous_sibling, element.next_sibling
            is_factor = any(isinstance(x, Tag) and x.name != "mo" for x in beside)
            return f"({fraction})" if is_factor else fraction
        case "msqrt", _:
            return f"√{grouped(''.join(parts))}"
        case "mroot", [base, degree]:
            return f"<sup>{degree}</sup>√{grouped(base)}"
        case _, []:
            text = element.text
            is_word = element.name == "mi" and len(text) > 1
            return f" {escape(text)} " if is_word or text in SPACED else escape(text)
    return "".join(parts)


def grouped(term: str) -> str:
    return term if re.fullmatch(r"[\d.]+|[∂d]?\w", term) else f"({term})"
