"""What must hold of the real pages, beyond their own cells and assertions."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

from nnlab.autodiff import Mul
from nnlab.book.pages.chapters import chapter_of, pages_of
from nnlab.book.pages.parse import SHOWN_CELLS, Kind, Page, PageError, read_page
from nnlab.book.pages.run import run_page, run_page_once
from tests.sampling import sampled_pages

DOCS = Path(__file__).parents[2] / "docs"
PAGES = sorted(DOCS.rglob("*.md"))
ENGLISH = [path for path in PAGES if path.name.endswith(".en.md")]
CHAPTERS = [path for path in ENGLISH if path.parent.name == "chapters"]
FIRST_PAGES = [path for path in CHAPTERS if path == pages_of(path)[0]]
CLOSING = ["In practice", "Summary", "Questions", "Exercises", "Further reading"]


def name(path):
    return path.name


def having(kinds):
    return [p for p in ENGLISH if any(f.kind in kinds for f in read_page(p).fences)]


@pytest.mark.parametrize("path", PAGES, ids=name)
def test_the_runner_misses_no_block(path):
    text = re.sub(r"(?ms)^````.*?^````$", "```\n```", path.read_text(encoding="utf-8"))
    assert text.count("```") == 2 * len(read_page(path).fences)


@cache
def as_a_reader_runs_it(path):
    """What the visible cells print without the hidden ones. PyTorch's blocks run too.

    Raises at a false assertion.
    """
    page = read_page(path)
    parts = tuple(f for f in page.fences if f.kind in {Kind.TORCH, *SHOWN_CELLS})
    run = run_page(Page(path, parts), with_torch=find_spec("torch") is not None)
    return [output.text for output in run.outputs.values()]


@pytest.mark.once
@pytest.mark.parametrize("path", sampled_pages(having(SHOWN_CELLS)), ids=name)
def test_the_visible_cells_alone_print_what_the_page_shows(path):
    page = read_page(path)
    whole = run_page_once(page).outputs
    cells = [n for n, f in enumerate(page.fences, 1) if f.kind in SHOWN_CELLS]
    assert as_a_reader_runs_it(path) == [whole[n].text for n in cells]


@pytest.mark.parametrize("path", having({Kind.TORCH}), ids=name)
def test_the_pytorch_blocks_run(path, torch):
    as_a_reader_runs_it(path)


@pytest.mark.parametrize("path", CHAPTERS, ids=name)
def test_a_page_has_figures_exercises_with_solutions_and_its_closing_sections(path):
    text = path.read_text(encoding="utf-8")
    least = 3 if len(pages_of(path)) == 1 else 2
    assert text.count("/// figure") >= least
    exercises = text.count("!!! exercise")
    assert least <= exercises <= 5
    assert text.count("??? hint") == text.count("??? solution") == exercises
    headings = re.findall(r"(?m)^## (.*)", text)
    closing = [heading for heading in CLOSING if heading in headings]
    assert {"Summary", "Exercises"} <= set(closing)
    assert headings[-len(closing) :] == closing


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("path", FIRST_PAGES, ids=name)
def test_titles_and_exercises_are_numbered_through_a_chapter(path, language):
    pages = pages_of(path.with_name(path.name.replace(".en.", f".{language}.")))
    texts, chapter = [page.read_text("utf-8") for page in pages], chapter_of(path)
    letters = "abcdef"[: len(pages)] if pages[1:] else [""]
    assert [text.split()[1] for text in texts] == [f"{chapter}{x}." for x in letters]
    numbers = re.findall(r'!!! exercise "([\d.]+)', "".join(texts))
    assert numbers == [f"{chapter}.{i + 1}" for i in range(len(numbers))]


@pytest.mark.parametrize("path", FIRST_PAGES, ids=name)
def test_a_chapter_has_every_closing_section_and_further_reading(path):
    texts = [page.read_text(encoding="utf-8") for page in pages_of(path)]
    assert set(CLOSING) <= set(re.findall(r"(?m)^## (.*)", "".join(texts)))
    reading = "".join(text.partition("## Further reading")[2] for text in texts)
    assert reading.count("](https://") >= 2


@pytest.mark.parametrize("path", CHAPTERS, ids=name)
def test_both_editions_cite_the_same_papers(path):
    english, chinese = (
        re.findall(r"arxiv\.org/[^)]+", page.read_text(encoding="utf-8"))
        for page in (path, path.with_name(path.name.replace(".en.", ".zh.")))
    )
    assert english == chinese


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_wrong_mul_backward_fails_chapter_08(monkeypatch, language):
    def swapped(ctx, d_output):
        a, b = ctx.saved_values
        return d_output * a, d_output * b

    monkeypatch.setattr(Mul, "backward", staticmethod(swapped))
    (path,) = DOCS.glob(f"chapters/08-*.{language}.md")
    with pytest.raises(PageError, match=r"08-.*:\d+: (false claim|stale doctest)"):
        run_page(read_page(path))
