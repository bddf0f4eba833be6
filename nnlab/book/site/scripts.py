"""Change Material's own scripts, where it has no setting for what we need."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files

# In the search worker: a part finds its word, and a term its explanation.
WORKER_CHANGES = {
    r'\[\.\.\.\w+\((\w+,this\.index\.invertedIndex)\)\]\.join\("\* "\)': (
        r"chineseQuery(\1)"
    ),
    r"\.startsWith\((\w+\.term)\)": r".includes(\1)",
    r"data:(\w+)\.search\((\w+)\)": r"data:bookSearch(\1,\2)",
}
THEME_CHANGES = {
    # Fetch and build the index when search opens, not at every page.
    r'\(location\.protocol!=="file:"\)(,\w+\("search"\))': r"(false)\1",
    # This mark restyles every element twice, so set it only if the colours change.
    r'setAttribute\(("data-md-color-switching"),""\),(\w+)': (
        r"toggleAttribute(\1,\2.color.scheme!==document.body.dataset.mdColorScheme),\2"
    ),
    # So does this tag. book.css colours the scroll bars in its place.
    r'(\{name:"color-scheme"\}\);)document\.head\.appendChild\(\w+\);': r"\1",
}


def changed(file: File, changes: dict[str, str]) -> str:
    script = file.content_string
    for pattern, replacement in changes.items():
        script, found = re.subn(pattern, replacement, script)
        if found != 1:
            raise PluginError(f"Material's {file.src_uri} lacks {pattern}")
    return script


@event_priority(-150)
def on_files(files: Files, config: MkDocsConfig) -> None:
    for file in files.javascript_files():
        if "/workers/search." in file.src_uri:
            script = changed(file, WORKER_CHANGES)
            ours = Path(__file__).with_name("search_worker.js")
            file.content_string = f"{script}\n{ours.read_text(encoding='utf-8')}"
        elif "/javascripts/bundle." in file.src_uri:
            file.content_string = changed(file, THEME_CHANGES)
