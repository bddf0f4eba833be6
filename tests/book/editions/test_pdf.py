"""The PDFs hold the whole book, and their contents and bookmarks are right."""

import re
import unicodedata

import pytest
from pypdf import PdfReader

from nnlab.book.editions.volume import Volume
from nnlab.book.pages.chapters import exercises_on
from nnlab.book.pages.parse import read_page
from tests.book.site.books import ROOT
from tests.sampling import sampled


@pytest.fixture(scope="module", params=sampled(["zh", "en"], one_in=2))
def volume(request, built_site):
    return Volume(built_site, request.param)


@pytest.fixture(scope="module")
def pdf(volume, downloads):
    return PdfReader(downloads / f"inside-backward.{volume.language}.pdf")


def squeezed(text):
    return re.sub(r"\s", "", unicodedata.normalize("NFKC", text))


def flat(outline):
    for item in outline:
        yield from flat(item) if isinstance(item, list) else [item]


def test_the_volume_has_every_figure_and_solution(volume):
    files = sorted(ROOT.glob(f"docs/chapters/*.{volume.language}.md"))
    articles = dict(zip(volume.paths, volume.articles, strict=True))
    assert files
    for file in files:
        article = articles[f"chapters/{file.name.partition('.')[0]}/"]
        written = file.read_text(encoding="utf-8").count("??? solution")
        coding = len(exercises_on(file))
        assert not article.select(".nn-behind")
        assert len(article.select("figure:has(svg)")) == len(read_page(file).alts)
        assert len(article.select(":scope > .solution[open]")) == written + coding


def test_each_link_leads_inside_the_volume_or_to_the_web(volume):
    html = volume.html()
    links = set(re.findall(r'<a [^>]*?href="(?!https?:)([^"]*)"', html))
    assert len(links) > len(volume.paths)
    assert links <= {f"#{name}" for name in re.findall(r' id="([^"]*)"', html)}


def test_the_bookmarks_are_the_headings(volume, pdf):
    headings = [h.text for each in volume.articles for h in each.select("h1, h2, h3")]
    bookmarks = [item.title for item in flat(pdf.outline)]
    assert list(map(squeezed, bookmarks[1:])) == list(map(squeezed, headings))


def first_pages(pdf):
    """Where each chapter starts, counted from 1. The first is the preface."""
    chapters = [item for item in pdf.outline[1:] if not isinstance(item, list)]
    return [pdf.get_destination_page_number(item) + 1 for item in chapters]


def test_the_contents_give_the_page_of_each_chapter(volume, pdf):
    pages = first_pages(pdf)
    contents = "\n".join(page.extract_text() for page in pdf.pages[1 : pages[0] - 1])
    printed = map(int, re.findall(r"(?m)(\d+) *$", contents))
    assert len(pages) == len(volume.paths)
    assert [n for n in printed if not 2 <= n < pages[0]] == pages  # but their own


def test_maths_is_set_in_the_maths_font(pdf):
    fonts = pdf.pages[first_pages(pdf)[0] - 1]["/Resources"]["/Font"].values()
    assert any("STIXTwoMath" in str(font.get_object()) for font in fonts)


def test_nothing_is_wider_than_the_paper(volume, page, tmp_path):
    file = tmp_path / "book.html"
    file.write_text(volume.html(), encoding="utf-8")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": round(166 / 25.4 * 96), "height": 900})  # 166 mm
    page.goto(file.as_uri(), timeout=0)
    too_wide = page.evaluate("""async () => {
      await document.fonts.ready;
      return [...document.querySelectorAll("math, svg, table, pre")]
        .filter((e) => e.getBoundingClientRect().right > innerWidth + 1)
        .map((e) => e.textContent.slice(0, 80));
    }""")
    assert too_wide == []
