"""A book of three pages, which builds in a second or two."""

import re
import shutil

from tests.book.site.books import copy_project

UNUSED_PARTS = (
    *("book/figures", "cli", "compiler", "examples", "manual", "nn", "optim"),
    *("parallel", "pretrained", "text"),
)
MODULE = '''\
"""A toy."""

__all__ = ["answer"]


def answer(across: str = "w₁", upwards: str = "w₂", title: str = "损失") -> int:
    """The number to show.

    Examples:
        >>> answer() > 0
        True
    """
    return 41
'''
CHAPTER = """\
# 1. One

## Part

```python exec="on"
from nnlab.toy import answer
```

It is {{ answer() }}. See [answer][nnlab.toy.answer].

```listing
nnlab.toy.answer
```
"""
PAGES = {
    "index": "# Home\n\n[Go](chapters/01-one.md#part)\n",
    "chapters/01-one": CHAPTER,
    "glossary": "# Terms\n\nSuch as fan-out.\n",
}


def copy_machinery(to):
    """What builds a book, without the parts of nnlab that only the chapters use."""
    copy_project(to, "nnlab", "docs/assets")
    package = to / "nnlab"
    for part in UNUSED_PARTS:  # every build would read their source
        shutil.rmtree(package / part)
    for file in package.glob("exercises/chapters/ch*"):
        if file.stem != "ch01":
            file.unlink()
    for part in "book", "project/stages":  # Python finds them still, mkdocstrings not
        (package / part / "__init__.py").unlink()
    # The maths font and the dictionary of Chinese each take seconds to load.
    config = re.sub(r".*/font\.py\s", "", (to / "mkdocs.yml").read_text("utf-8"))
    config = config.replace("- search:\n", "- search:\n      jieba_dict: words.txt\n")
    (to / "mkdocs.yml").write_text(config, encoding="utf-8")
    (to / "words.txt").write_text("梯度 1\n", encoding="utf-8")


def write_book(folder):
    """The real configuration around three pages, with one public module: nnlab.toy."""
    project = folder / "a book 书"
    copy_machinery(project)
    for file in project.glob("nnlab/**/*.py"):
        file.write_bytes(file.read_bytes().replace(b"\n__all__", b"\n_ = __all__"))
    (project / "nnlab/toy.py").write_text(MODULE, encoding="utf-8")
    (project / "docs/chapters").mkdir()
    (project / "docs/reference/zh").mkdir(parents=True)
    for name, text in PAGES.items():
        for code in ("en", "zh"):
            (project / f"docs/{name}.{code}.md").write_text(text, encoding="utf-8")
    return project
