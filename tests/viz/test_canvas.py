import re

import matplotlib
import numpy as np
import pytest

from nnlab.book.figures import Canvas, figure
from nnlab.viz import Words, to_html

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@figure
def sample(canvas, curve):
    ax = canvas.panel(title=Words("Loss", "损失"))
    ax.semilogy(curve, marker="o")
    ax.set_xlabel(canvas.say("step", "步数"))
    canvas.panel().pcolormesh(np.arange(10_000.0).reshape(100, 100))
    canvas.dot(f"digraph {{ {canvas.say('input', '输入')} -> y }}")


@pytest.fixture(scope="module")
def view():
    return sample([1, 1e-3, 1e-6])


def test_each_language_gets_its_own_words_as_text(view):
    assert all(f">{word}<" in to_html(view, "zh") for word in ("损失", "步数", "输入"))
    assert all(f">{word}<" in to_html(view) for word in ("Loss", "step", "10⁻⁶"))


def test_a_notebook_draws_its_own_language_alone_and_gets_the_same(view, monkeypatch):
    monkeypatch.setattr(Canvas, "only_language", "zh")
    alone = sample([1, 1e-3, 1e-6])
    assert to_html(alone, "zh") == to_html(view, "zh")
    assert ">step<" not in to_html(alone, "en")


def test_panels_share_no_id_and_every_reference_resolves(view):
    html = to_html(view)
    ids = re.findall(r' id="([^"]+)"', html)
    assert len(ids) == len(set(ids)) > 0
    assert set(re.findall(r'(?:url\(|href=")#([^)"]+)', html)) == set(ids)


def test_a_figure_takes_its_ink_and_background_from_the_page(view):
    html = to_html(view)
    assert html.count('fill="currentColor"') == 3
    assert not re.search(r'<style|#000000|#ffffff|"black"|"white"', html)


def test_a_mesh_becomes_pixels(view):
    assert len(to_html(view)) < 40_000


def test_the_readers_matplotlib_settings_neither_matter_nor_change(view):
    with matplotlib.rc_context({"lines.markeredgewidth": 9, "font.size": 30}):
        assert to_html(sample([1, 1e-3, 1e-6])) == to_html(view)
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda canvas: None, "drew nothing"),
        (lambda canvas: canvas.panel(xlabel=r"学习率 $\eta$"), "mixes Chinese"),
        (lambda canvas: canvas.dot("digraph { a -> }"), "cannot read"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(draw, message):
    with pytest.raises(ValueError, match=message):
        figure(draw)()
