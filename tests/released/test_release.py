"""What was written against release 0.1.0 still works.

The text files here were taken from that release. They are never brought up to date.
"""

import argparse
import inspect
import re
from functools import reduce
from pathlib import Path

import pytest

from nnlab import exercises
from nnlab.book.cell import run_cell
from nnlab.cli.main import build_parser
from tests.sampling import sampled_pages

HERE = Path(__file__).parent
CHAPTERS = sorted(HERE.glob("chapters/*"))
MEMBER = re.compile(r"(?P<name>[\w.:]+)(?:\((?P<arguments>.*)\))?")


def lines(name):
    return (HERE / name).read_text(encoding="utf-8").splitlines()


@pytest.mark.once
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("path", sampled_pages(CHAPTERS), ids=lambda p: p.stem)
def test_the_visible_cells_of_a_released_chapter_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, line = {"__name__": "__main__"}, 1
    for cell in path.read_text(encoding="utf-8").split("# %%\n"):
        if view := run_cell(cell, names, str(path), line):
            assert view.markup()
        line += cell.count("\n") + 1


def broken_calls(arguments, function):
    """How `function` refuses, or misreads, a call that suited these arguments.

    In `arguments`, a default of `...` stands for one that has no literal.
    """
    old = inspect.signature(eval(f"lambda {arguments}: None")).parameters
    new = inspect.signature(function).parameters
    kinds = {parameter.kind for parameter in new.values()}
    for place, (name, was) in enumerate(old.items()):
        now = new.get(name)
        if was.kind in (was.VAR_POSITIONAL, was.VAR_KEYWORD):
            if was.kind not in kinds:
                yield f"{was} is gone"
        elif now is None:
            yield f"{name} is gone"
        elif was.kind is not was.KEYWORD_ONLY and (
            now.kind > was.POSITIONAL_OR_KEYWORD or list(new).index(name) != place
        ):
            yield f"{name} has moved"
        elif was.default is not was.empty and (
            now.default is now.empty or was.default not in (..., now.default)
        ):
            yield f"{was} has become {now}"
    for name, now in new.items():
        optional = now.kind in (now.VAR_POSITIONAL, now.VAR_KEYWORD)
        if name not in old and not optional and now.default is now.empty:
            yield f"{name} is new and has no default"


@pytest.mark.parametrize(
    ("function", "faults"),
    [
        (lambda a, b=1, c=2, *, d=3: 0, []),
        (lambda a: 0, ["b is gone"]),
        (lambda a, c=2, b=1: 0, ["b has moved"]),
        (lambda a, *, b=1: 0, ["b has moved"]),
        (lambda a, b=2: 0, ["b=1 has become b=2"]),
        (lambda a, b=1, *, c: 0, ["c is new and has no default"]),
    ],
)
def test_a_change_of_arguments_is_told_from_an_addition(function, faults):
    assert list(broken_calls("a, b=1", function)) == faults


def imported(name):
    """What `from module import first` gives for `module:first.second`."""
    module, _, path = name.partition(":")
    first, *rest = path.split(".")
    return reduce(getattr, rest, getattr(__import__(module, fromlist=[first]), first))


def test_each_released_name_is_there_and_takes_the_same_arguments():
    faults = []
    for line in lines("names.txt"):  # a name, then its members if it is a class
        owner, *members = line.split("; ")
        prefix = owner.partition("(")[0]
        for entry in [owner, *(f"{prefix}.{member}" for member in members)]:
            name, arguments = MEMBER.fullmatch(entry).groups()
            try:
                target = imported(name)
            except (ImportError, AttributeError):
                faults.append(f"{name} is gone")
                continue
            if arguments is not None:
                faults += (f"{name}: {f}" for f in broken_calls(arguments, target))
    assert not faults, "\n".join(faults)


def commands(parser):
    """Each command with its flags, their choices, and its positional arguments."""
    words = set()
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from commands(command)
        for flag in action.option_strings or [f"<{action.dest}>"]:
            words |= {flag, *(f"{flag}={choice}" for choice in action.choices or ())}
    yield parser.prog, words


def test_each_released_command_has_its_options():
    today = dict(commands(build_parser()))
    for line in lines("commands.txt"):
        command, words = line.split(": ")
        assert set(words.split()) - today[command] == set(), command


def test_each_released_exercise_has_its_name():
    released = set(" ".join(lines("exercises.txt")).split())
    assert released - {each.name for each in exercises.all_exercises()} == set()


@pytest.mark.once
def test_each_released_page_and_notebook_has_its_address(built_site):
    pages = [f"{top}{page}" for top in (".", "zh") for page in lines("pages.txt")]
    files = [f"{page}index.html" for page in pages] + [
        f"downloads/{chapter.stem}.{language}.ipynb"
        for chapter in CHAPTERS
        for language in ("en", "zh")
    ]
    assert [file for file in files if not (built_site / file).exists()] == []
