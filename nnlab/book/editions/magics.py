"""The cell magics of the book's notebooks. This runs in the reader's Jupyter kernel."""

import io
import linecache
from contextlib import nullcontext, redirect_stdout
from typing import Any

from nnlab import exercises
from nnlab.book.cell import run_cell
from nnlab.book.figures import Canvas
from nnlab.viz import View


class Magics:
    """Hidden cells have names of their own, as in the book, and see the reader's."""

    def __init__(self, shell: Any, language: str) -> None:
        self.shell, self.language = shell, language
        self.backstage: dict[str, Any] = {}
        self.last_hidden = None  # the execution count of the last hidden cell

    def exercise(self, name: str, answer: str) -> None:
        """%%exercise NAME: mark the cell as an answer."""
        print(exercises.check(name, "\n" + answer, self.language).message)

    def hidden(self, option: str, code: str) -> View | None:
        """%%hidden: run one of the book's hidden cells. With `quiet`, show nothing."""
        if self.last_hidden != self.shell.execution_count - 1:
            self.backstage.update(self.shell.user_ns)
        self.last_hidden = self.shell.execution_count
        return self.run(code, self.backstage, quiet=option == "quiet")

    def folded(self, _: str, code: str) -> None:
        """%%folded: run the code that a fold shows, without giving its result away."""
        self.run(code, self.shell.user_ns, quiet=True)

    def run(self, code: str, names: dict[str, Any], quiet: bool) -> View | None:
        file = f"<cell {self.shell.execution_count}>"  # so a traceback shows its lines
        linecache.cache[file] = (len(code), None, code.splitlines(True), file)
        with redirect_stdout(io.StringIO()) if quiet else nullcontext():
            view = run_cell(code, names, file)
        return None if quiet else view


def set_up(shell: Any, language: str) -> None:
    """Give the IPython `shell` the magics, and draw views in `language`."""
    View.language = Canvas.only_language = language
    magics = Magics(shell, language)
    for magic in (magics.exercise, magics.hidden, magics.folded):
        shell.register_magic_function(magic, "cell")
