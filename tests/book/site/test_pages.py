"""What a build makes of a tiny book. Builds are slow, so three tests share one."""

import json
import re
import zipfile

import pytest
from bs4 import BeautifulSoup

from nnlab.book.live import runtime
from nnlab.exercises import get
from tests.book.site.books import ASCII_LOCALE, build
from tests.book.site.tiny import write_book

ADDRESS = "https://example.org/book/"
PAGE = """\
# {title}

```python exec="on"
from nnlab.viz import plot_attention
backstage = 6 * 7
plot_attention([[1.0]], ["a"])
```

/// figure | Alt
Caption.
///

```python exec="on"
assert backstage == 42
```

It is {{{{ backstage }}}}. See the [primer]({up}primer.md).

??? aside "By the way"

    ```python exec="on" source="above"
    aside = 1
    ```

## Exercises

!!! exercise "Why?"

    ??? solution "Solution"

        Because of Rumpelstiltskin.

        ```python exec="on"
        print("Rumpelstiltskin")
        ```

    ??? hint "Hint"

        Guess his name.
"""
OTHER_PAGES = {
    "exercises": '# Exercises\n\n<div class="nn-progress"></div>\n',
    "notation": '# Slow\n\n```python exec="on" source="above" browser="off"\n1\n```\n',
}
TITLES = {
    "primer": "Primer",
    "chapters/01b-more": "1b. More",
    "chapters/01c-last": "1c. Last",
    "chapters/47-late": "47. Late",
}


def built(folder, **variables):
    project = write_book(folder)
    pages = {
        name: PAGE.format(title=title, up="../" * name.count("/"))
        for name, title in TITLES.items()
    }
    for name, text in (pages | OTHER_PAGES).items():
        for code in ("en", "zh"):
            (project / f"docs/{name}.{code}.md").write_text(text, encoding="utf-8")
    result = build(project, "site", **variables)
    assert result.returncode == 0, result.stdout
    return project / "site"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return built(folder, NNLAB_SITE_URL=ADDRESS, **ASCII_LOCALE)


def read(site, page):
    return BeautifulSoup((site / page / "index.html").read_bytes(), "html.parser")


def holding(site, text):
    """The files of the site, and of the package that it serves, that hold `text`."""
    paths = [p for p in site.rglob("*") if p.suffix in (".html", ".json", ".ipynb")]
    found = {path.suffix for path in paths if text.encode() in path.read_bytes()}
    with zipfile.ZipFile(site / "assets/live/nnlab.zip") as package:
        if any(text.encode() in package.read(name) for name in package.namelist()):
            found.add(".zip")
    return found


def explanation():
    return max(re.findall(r"[\w ]+", get("mse-gradient").explanation["en"]), key=len)


def test_pages_are_found_ordered_numbered_and_folded(site):
    last = read(site, "chapters/01c-last")
    links = last.select(".md-nav--primary a.md-nav__link:not([href^='#'])")
    titles = [link.text.strip() for link in links][:6]
    assert titles == ["Home", "Primer", "1. One", "1b. More", "1c. Last", "47. Late"]
    assert last.select_one("figcaption b").text == "Figure 1.2."
    assert last.select("#exercise-mse-gradient")
    assert not read(site, "chapters/01b-more").select(".nn-exercise")
    assert read(site, "exercises").select("a[href$='01c-last/#exercise-mse-gradient']")

    fold = last.select_one(".nn-result + details.nn-behind:not([open])")
    assert re.search(r"(?s)backstage = 6 \* 7.*assert backstage == 42", fold.text)
    assert last.select(".solution > .nn-behind")
    assert last.select("details.aside .nn-cell")
    assert last.select_one(".nn-value[title=backstage]").text == "42"
    assert read(site, "zh/primer").select_one(".nn-behind summary").text == "背后的代码"
    assert ".json" not in holding(site, "backstage")

    notebook = json.loads((site / "downloads/01c-last.en.ipynb").read_bytes())
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    collapsed = [cell["source"].split("\n")[0] for cell in code if cell["metadata"]]
    assert collapsed == ["%%hidden", "%%hidden", "%%folded", "%%hidden quiet"]
    assert "<img" in code[1]["outputs"][0]["data"]["text/markdown"]
    assert "(primer.en.ipynb)" in str(notebook)
    assert (site / "downloads/primer.zh.ipynb").exists()
    assert holding(site, "Rumpelstiltskin") >= {".html", ".ipynb"}
    assert holding(site, explanation()) >= {".html", ".ipynb", ".zip"}


def test_a_build_under_an_ascii_locale_keeps_its_text_and_its_address(site):
    assert read(site, "zh").select_one("[rel=canonical]")["href"] == f"{ADDRESS}zh/"
    sitemap = (site / "sitemap.xml").read_text(encoding="utf-8")
    assert f"<loc>{ADDRESS}zh/chapters/01-one/</loc>" in sitemap
    assert b'href="/book/zh/"' in (site / "404.html").read_bytes()
    assert '(\n    across: str = "w₁", ' in read(site, "reference/toy").pre.text


def test_a_build_without_the_runtime_uses_the_cdn_and_explains_a_slow_cell(site):
    for folder, words in ("notation", "takes too long"), ("zh/notation", "运行太慢"):
        html = (site / folder / "index.html").read_text(encoding="utf-8")
        assert words in html
        assert 'download="cells.py"' in html
    addresses = json.loads((site / "assets/live/addresses.json").read_bytes())
    assert addresses["pyodide"].startswith(runtime.CDN)
    assert f'"{runtime.CDN}/npm/@codemirror/view@' in html
    assert not (site / "assets/live/runtime").exists()


@pytest.mark.once
def test_a_subset_builds_its_pages_alone_in_both_languages(tmp_path):
    site = built(tmp_path, NNLAB_PAGES="01c,exercises")  # 01c links to the primer
    pages = site.rglob("index.html")
    assert {page.parent.relative_to(site).as_posix() for page in pages} == {
        edition + page
        for edition in ("", "zh/")
        for page in ("chapters/01c-last", "exercises")
    }
    assert not (site / "sitemap.xml").exists()


@pytest.mark.once
def test_a_build_without_solutions_keeps_the_exercises_and_hints(tmp_path):
    site = built(tmp_path, NNLAB_SOLUTIONS="off")
    assert holding(site, "Rumpelstiltskin") == holding(site, explanation()) == set()
    assert holding(site, "dw = 2 * X.T @ error") == {".zip"}  # marking runs it
    assert holding(site, "Guess his name") >= {".html", ".ipynb"}
    page = read(site, "zh/chapters/01c-last")
    assert page.select(".nn-exercise .hint")
    assert not page.select(".solution")
    assert page.select_one("figcaption b").text == "图 1.2"
