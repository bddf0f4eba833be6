"""What fails a build, on a tiny book."""

import pytest

from tests.book.site.books import build
from tests.sampling import sampled

pytestmark = pytest.mark.once


def add(file, text):
    with file.open("a", encoding="utf-8") as page:
        page.write(f"\n{text}\n")


BROKEN_LINKS = {  # a build stops after the first language that has any
    "en": {"nowhere.md": "[x](nowhere.md)"},
    "zh": {
        "#nowhere": "[x](chapters/01-one.md#nowhere)",
        "nnlab.toy.nowhere": "[x][nnlab.toy.nowhere]",
    },
}


@pytest.mark.parametrize("code", sampled(["zh", "en"], one_in=2))
def test_a_broken_link_fails_the_build(tiny_book, code):
    links = BROKEN_LINKS[code]
    add(tiny_book / f"docs/index.{code}.md", " ".join(links.values()))
    result = build(tiny_book, "site")
    assert result.returncode != 0
    for complaint in links:
        named = [line for line in result.stdout.splitlines() if complaint in line]
        assert named[0].startswith("WARNING")
        assert f"index.{code}.md" in named[0]


def test_a_missing_translation_fails_the_build(tiny_book):
    (tiny_book / "docs/index.zh.md").unlink()
    result = build(tiny_book, "site")
    assert result.returncode != 0
    assert "index.zh.md is missing" in result.stdout


def test_a_subset_that_matches_nothing_is_refused(tiny_book):
    result = build(tiny_book, "site", NNLAB_PAGES="01,glosary")
    assert result.returncode != 0
    assert "no page has 'glosary'" in result.stdout
