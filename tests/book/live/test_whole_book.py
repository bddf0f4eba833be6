"""Every cell and every solution runs in Pyodide. They share one start of Python."""

import re
from decimal import Decimal

import pytest
from bs4 import BeautifulSoup

from nnlab.book.pages.chapters import exercises_on
from nnlab.book.pages.parse import SHOWN_CELLS, Kind, read_page
from nnlab.book.site.previews import without_pictures
from nnlab.exercises import all_exercises
from tests.book.live.reader import EDITIONS, EXERCISE_CHAPTER, PATIENCE, opened
from tests.book.site.books import ROOT
from tests.exercises.answers import RECURSIVE

CHAPTERS = sorted((ROOT / "docs/chapters").glob("*.en.md"))
each_chapter = pytest.mark.parametrize(
    "path", CHAPTERS, ids=lambda path: path.name[:-6]
)
DECIMAL = re.compile(r" *(-?\d+(?:\.\d*(?:e[-+]\d+)?|e[-+]\d+)) *")
ASK = """async ([folder, request, patience]) => {
  const { ask, stop } = await import(folder + "python.js");
  const { drawView } = await import(folder + "views.js");
  const timer = setTimeout(() => stop(new Error("it never ended")), patience);
  try {
    let printed = "";
    const onevent = (kind, text) => kind === "print" && (printed += text);
    const { view, ...result } = await ask({ ...request, language: "en" }, onevent);
    const box = document.createElement("div");
    if (view) await drawView(view, box);
    const undrawn = box.querySelectorAll(".temml-error, merror").length;
    return { ...result, printed, undrawn };
  } catch (error) {
    return { error: String(error) };
  } finally {
    clearTimeout(timer);
  }
}"""

TEXTS = """async ([path, selectors]) => {
  const html = await (await fetch(path)).text();
  const page = new DOMParser().parseFromString(html, "text/html");
  return selectors.map((s) => [...page.querySelectorAll(s)].map((e) => e.textContent));
}"""


@pytest.fixture(scope="module")
def ask(browser, live_url):
    with opened(browser, live_url) as page:
        folder = f"{live_url}assets/live/"
        yield lambda **request: page.evaluate(ASK, [folder, request, PATIENCE])


def shown_cells(path):
    return [fence for fence in read_page(path).fences if fence.kind in SHOWN_CELLS]


def printed_in_the_book(site, path):
    html = (site / "chapters" / path.name[:-6] / "index.html").read_text("utf-8")
    html = re.sub(r"</?span\b[^>]*>", "", without_pictures(html))  # slow to parse
    outputs = BeautifulSoup(html, "html.parser").select(".nn-cell > .nn-output")
    found = (output.find("pre", recursive=False) for output in outputs)
    return [pre.text if pre else "" for pre in found]


def assert_same_but_for_rounding(printed, book, where):
    """Words and whole numbers must be equal. A float's last digits vary by machine."""
    ours, theirs = (DECIMAL.split(text.strip()) for text in (printed, book))
    message = f"{where} prints\n{printed}\nbut the book has\n{book}"
    assert ours[::2] == theirs[::2], message
    for x, y in zip(ours[1::2], theirs[1::2], strict=True):
        last_digit = 10.0 ** Decimal(y).as_tuple().exponent * 1.5
        close = pytest.approx(float(y), rel=1e-6, abs=max(last_digit, 1e-6))
        assert float(x) == close, message


@each_chapter
def test_every_runnable_cell_prints_in_pyodide_what_the_book_shows(
    ask, built_site, path, record_property
):
    cells, books = [], printed_in_the_book(built_site, path)
    for fence, book in zip(shown_cells(path), books, strict=True):
        cells.append({"code": fence.code, "slow": fence.kind is Kind.SLOW})
        if fence.kind is Kind.VISIBLE:
            result = ask(cells=cells)
            where = f"{path.name}:{fence.line}, cell {len(cells)}"
            assert "error" not in result, f"{where}: {result['error']}"
            assert not result["undrawn"], f"{where}: a formula was not typeset"
            assert "tooLarge" not in result, f"{where}: its view is too large"
            if result.keys() & {"needs", "doubts"}:
                record_property(where, result)
            else:
                assert_same_but_for_rounding(result["printed"], book, where)
    assert cells


@pytest.mark.parametrize("exercise", all_exercises(), ids=lambda each: each.name)
def test_the_solution_passes_in_pyodide_and_the_stub_fails(ask, exercise):
    result = ask(exercise=exercise.name, source=exercise.solution)
    assert result.get("passed"), result
    assert ask(exercise=exercise.name, source=exercise.stub["en"])["passed"] is False


def test_python_and_numpy_start_from_bytecode_and_numpy_is_whole(ask):
    code = """
import json, numpy
print(json.__file__.endswith(".pyc"))
print(open(numpy.__spec__.cached, "rb").read()[4])  # 0 if it was compiled here
import numpy.fft, numpy.ma, numpy.polynomial, numpy.testing, numpy.typing"""
    result = ask(cells=[{"code": code}])
    assert (result["printed"], result.get("error")) == ("True\n1\n", None)


@pytest.mark.parametrize("kind", ["Scalar", "Tensor"])
def test_a_deep_graph_is_freed_without_overflowing_the_browsers_stack(ask, kind):
    code = f"""
from nnlab import {kind}
y = {kind}(1.0, requires_grad=True)
for _ in range(10_000):
    y = y * y
del y"""
    assert "error" not in ask(cells=[{"code": code}])


def test_a_recursive_answer_is_diagnosed_and_its_deep_input_freed(ask):
    result = ask(exercise="topological-sort", source=RECURSIVE)
    assert result.get("diagnosis") == "recursion-too-deep", result
    assert "error" not in ask(cells=[{"code": "import gc; gc.collect()"}])


@pytest.fixture(scope="module")
def texts_in(browser, site_url):
    """Parse a built page. Laying it out as well would take ten times as long."""
    with opened(browser, site_url) as page:
        yield lambda path, *selectors: page.evaluate(TEXTS, [path, selectors])


@each_chapter
def test_a_chapter_offers_its_own_code_and_exercises(texts_in, path, language):
    name = path.name.removesuffix(".en.md")
    fences = shown_cells(path.with_name(f"{name}.{language}.md"))
    last = ".nn-exercise:not(:has(~ .nn-exercise))"
    shown, notes, stubs, headings, boxes, folds = texts_in(
        f"{EDITIONS[language]}chapters/{name}/",
        ".nn-cell > .highlight code",
        ".nn-slow > .nn-slow-note",
        ".nn-answer code",
        "h2:has(~ .nn-exercise)",
        last,
        f"{last} details:not([open])",
    )
    assert [code.rstrip() for code in shown] == [f.code.rstrip() for f in fences]
    assert len(notes) == sum(fence.kind is Kind.SLOW for fence in fences)

    exercises = exercises_on(path)
    assert stubs == [exercise.stub[language] for exercise in exercises]
    if not exercises:  # they are on the chapter's other page
        return
    assert headings[-1].startswith({"en": "Exercises", "zh": "习题"}[language])
    assert f"nnlab exercise start {exercises[-1].name}" in boxes[-1]
    assert len(folds) == 2


def test_without_scripts_an_exercise_shows_its_stub_and_its_command(
    browser, site_url, language
):
    address = site_url + EDITIONS[language] + EXERCISE_CHAPTER
    with opened(browser, address, language, java_script_enabled=False) as page:
        shown = page.locator("#exercise-relu-backward").inner_text()
    assert "def relu_backward" in shown
    assert "nnlab exercise start relu-backward" in shown
