"""`mkdocs serve` redoes what changed, and only that."""

import pytest

from nnlab.book.site.translations import fingerprint
from tests.book.site.books import Serve


def edit(server, file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    return server.write(file, text.replace(old, new))


def assert_drafts_in_one_language_are_served(server):
    for written in ("/zh/chapters/19-draft/", "/chapters/20-draft/"):
        assert ">0.5</span>" in server.get(written)
    assert "no English edition yet" in server.get("/chapters/19-draft/")
    assert "还没有中文版" in server.get("/zh/chapters/20-draft/")


def test_serve_picks_up_a_changed_source_even_after_a_broken_one(tiny_book):
    source = tiny_book / "nnlab/toy.py"
    for name in "19-draft.zh", "20-draft.en":
        draft = tiny_book / f"docs/chapters/{name}.md"
        draft.write_text("# Draft\n\nHalf is {{ 1 / 2 }}.", encoding="utf-8")
    with Serve(tiny_book) as server:
        assert ">41</span>." in server.get("/chapters/01-one/")
        assert "An error happened" in edit(server, source, "return 41", "return (")
        log = edit(server, source, "return (", "return 42")
        assert "19-draft.en.md is missing" in log
        for path in ("/chapters/01-one/", "/zh/chapters/01-one/"):
            assert ">42</span>." in server.get(path)
            assert '"mi">42</span>' in server.get(path)  # the listing
        edit(server, source, "number to show", "number to print")
        assert "number to print" in server.get("/reference/toy/")
        assert_drafts_in_one_language_are_served(server)  # even after a reload


@pytest.mark.once
def test_unchanged_pages_are_reused_and_their_links_still_checked(tiny_book):
    docs = tiny_book / "docs"
    kept = ["/chapters/01-one/", "/zh/chapters/01-one/", "/zh/reference/toy/"]
    kept += ["/assets/_mkdocstrings.css", "/zh/search/search_index.json"]

    def contents():
        return [server.get(path).partition("var livereload")[0] for path in kept]

    with Serve(tiny_book) as server:
        before = contents()
        assert "Ran chapters/01-one" in server.log()
        log = edit(server, docs / "glossary.en.md", "fan-out", "[it][nnlab.toy.answer]")
        assert "Ran chapters/01-one" not in log
        assert "WARNING" not in log
        assert contents() == before
        assert "../reference/toy/#nnlab.toy.answer" in server.get("/glossary/")

        english = fingerprint("The number to show.")
        entry = f'[answer]\nenglish = "{english}"\nchinese = "要显示的数。"'
        server.write(docs / "reference/zh/nnlab.toy.toml", entry)
        assert "要显示的数。" in server.get("/zh/reference/toy/")
        assert "The number to show." in server.get("/reference/toy/")

        # The home page is unchanged, but the anchor that it links to goes.
        chapter = docs / "chapters/01-one.en.md"
        assert "anchor '#part'" in edit(server, chapter, "## Part", "## Piece")
        assert "gone.md" in edit(server, chapter, "## Piece", "## Part\n\n[x](gone.md)")
        assert "gone.md" in edit(server, docs / "index.en.md", "Go", "Start")
