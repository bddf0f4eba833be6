"""Every rule that a page prints fails that page when it is wrong by a tenth.

The check is the first hidden cell after the listing, with any hidden cells that follow
it directly. From the listing to there, the page runs once for each rule, and once more.
"""

import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from nnlab import Scalar, Tensor, manual
from nnlab.autodiff import Dual
from nnlab.book.figures import canvas
from nnlab.book.pages.parse import Fence, Kind, Page, PageError, parse_page, read_page
from nnlab.book.pages.run import Workspace, run_on
from nnlab.optim import Momentum
from tests.book.rules.mutation import printed_rules, rules_by_file

PAGES = sorted((Path(__file__).parents[3] / "docs").rglob("*.en.md"))


def end_of_check(parts, start):
    """The index just past the first run of hidden cells after `start`."""
    end = None
    for i, part in enumerate(parts[start:], start):
        if isinstance(part, Fence) and part.kind is Kind.HIDDEN:
            end = i + 1
        elif end and (isinstance(part, Fence) or part.text.strip()):
            break
    return end or start


@contextmanager
def names_put_back(space):
    kept = [(names, dict(names)) for names in (space.visible, space.backstage)]
    try:
        yield
    finally:
        for names, before in kept:
            names.clear()
            names.update(before)


def is_noticed(rule, check, space):
    try:
        with names_put_back(space), rule.made_wrong():
            run_on(check, space)
    except PageError as error:
        if re.search(r":\d+: (false claim|stale doctest)", str(error)):
            return True
        raise
    return False


def unnoticed(page, folder):
    """The line of the listing and the name of each rule that can be wrong unseen."""
    checks = {}  # by where they end: listings may share one
    for fence, rules in printed_rules(page):
        start = page.parts.index(fence)
        _, listed = checks.setdefault(end_of_check(page.parts, start), (start, []))
        listed += [(fence.line, rule) for rule in rules]
    space, done = Workspace(str(folder)), 0
    for end, (start, listed) in checks.items():
        run_on(Page(page.path, page.parts[done:start]), space)
        check = Page(page.path, page.parts[start:end])
        for line, rule in listed:
            if not is_noticed(rule, check, space):
                yield line, str(rule)
        # It passes with the right rules, so it failed above for the right reason.
        try:
            run_on(check, space)
        except PageError as error:
            error.add_note(
                "A check runs several times: let it make all that it changes."
            )
            raise
        done = end


@pytest.mark.once
@pytest.mark.parametrize("path", PAGES, ids=lambda p: p.name)
def test_each_printed_rule_fails_its_page_when_wrong(path, tmp_path, monkeypatch):
    monkeypatch.setattr(canvas, "paint", lambda *_: None)  # a picture proves nothing
    faults = [
        f"{path}:{line}: {rule} can be 10% wrong, and the next hidden cell still passes"
        for line, rule in unnoticed(read_page(path), tmp_path)
    ]
    assert not faults, "\n".join(faults)


def page_of(*blocks):
    """A page of listings, given by name, and of hidden cells."""
    headers = {True: Kind.LISTING.value, False: Kind.HIDDEN.value}
    fences = (f"```{headers[b.startswith('nnlab.')]}\n{b}\n```\n" for b in blocks)
    return parse_page(Path("page.en.md"), "\n".join(fences))


SETUP = "import numpy as np\nfrom nnlab.manual import *\nx = np.ones(1)"
LISTING = "nnlab.manual.tanh_backward\nnnlab.manual.tanh\nnnlab.manual.relu_backward"


def test_only_the_rule_without_a_check_is_named(tmp_path):
    page = page_of(SETUP, LISTING, "assert relu_backward(x, x) == 1")
    assert list(unnoticed(page, tmp_path)) == [(7, "tanh_backward")]


def test_a_check_that_fails_whenever_it_is_repeated_proves_nothing(tmp_path):
    page = page_of(SETUP, LISTING, "x += 1\nassert x == 2")
    with pytest.raises(PageError, match="false claim"):
        list(unnoticed(page, tmp_path))


def slope(kind, f):
    x = kind(0.5, requires_grad=True)
    f(x).backward()
    return x.grad


def step(optimizer):
    w = np.zeros(1)
    optimizer.step({"w": w}, {"w": np.ones(1)})
    return w


@pytest.mark.parametrize(
    ("name", "result"),
    [
        ("mse_loss", lambda: manual.mse_loss(np.ones(2), np.zeros(2))[1]),
        ("dropout_backward", lambda: manual.dropout_backward(np.ones(2), np.ones(2))),
        ("Tanh.backward", lambda: slope(Scalar, Scalar.tanh)),
        ("Tanh.backward", lambda: slope(Tensor, Tensor.tanh)),
        ("Dual.sin", lambda: Dual(0.5, 1).sin().tangent),
        ("Momentum.update", lambda: step(Momentum(0.1))),
    ],
)
def test_each_kind_of_rule_is_found_made_wrong_and_put_right(name, result):
    right, ratios = result(), set()
    for rules in rules_by_file().values():
        for rule in (each for each in rules if str(each) == name):
            with rule.made_wrong():
                ratios.add(np.mean(result() / right).round(9))
    assert ratios - {1} == {1.1}
    assert np.all(result() == right)
