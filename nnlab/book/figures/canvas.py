"""The canvas on which a chapter draws a figure, once for each language."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from nnlab.book.figures.panel import Panel
from nnlab.viz.diagram import Diagram, place_of
from nnlab.viz.render import graph_svg, require
from nnlab.viz.sliders import Scale, Slider, scale_of
from nnlab.viz.theme import COLORS, DOT_DEFAULTS
from nnlab.viz.view import LANGUAGES, Label, View, Words, as_cell, say

if TYPE_CHECKING:  # it imports matplotlib
    from nnlab.book.figures.sketch import Sketch

P = ParamSpec("P")
T = TypeVar("T")


class Canvas:
    """The panels of one figure in one `language`, and the book's `colors`."""

    colors = COLORS
    only_language: str | None = None  # a notebook has no use for the other

    def __init__(self, language: str) -> None:
        self.language = language
        self.panels: list[Panel] = []
        self.scale: Scale | None = None
        self.frame: int | None = None  # while the slider's loop runs
        self.notes: dict[int, str] = {}

    def say(self, english: Label, chinese: str | None = None) -> str:
        """The text for this canvas's language, from two strings or one `Words`."""
        label = english if chinese is None else Words(str(english), chinese)
        return say(label, self.language)

    def panel(
        self, width: float = 3.6, height: float = 2.7, title: Label = "", **options: Any
    ) -> Any:
        """Add a panel, sized in inches, and return its matplotlib Axes.

        `options` go to `add_subplot`, as `xlabel="x"` or `projection="3d"` do.
        """
        from nnlab.viz.axes import new_axes

        axes = new_axes(width, height, **options)
        self.panels.append(Panel(self.say(title), axes, self.frame))
        return axes

    def sketch(
        self, width: float = 3.6, height: float = 2.4, title: Label = ""
    ) -> Sketch:
        """Add a panel for a diagram that is laid out by hand."""
        from nnlab.book.figures.sketch import Sketch

        return Sketch(self.panel(width, height, title), self.language)

    def dot(self, source: str, title: Label = "") -> None:
        """Add a panel that Graphviz draws from a whole `digraph { ... }`."""
        themed = source.replace("{", "{" + DOT_DEFAULTS, 1)
        self.panels.append(Panel(self.say(title), graph_svg(themed), self.frame))

    def flow(
        self,
        nodes: Mapping[Any, Label],
        edges: Mapping[Any, Label | None],
        grads: Mapping[Any, object] | None = None,
        *,
        rows: Iterable[Iterable[Hashable]] = (),
        title: Label = "",
    ) -> None:
        """Add a graph that looks like `draw_graph`'s, with labels of your own.

        `edges` maps each forward pair of keys to the label of its reversed arrow,
        or to None for no such arrow. `grads` adds an orange line to some nodes,
        and each list in `rows` is laid out left to right.
        """
        diagram = Diagram.of(nodes, edges, rows)
        texts = {
            place_of(key, nodes): [as_cell(text)] for key, text in (grads or {}).items()
        }
        shares = {j: [t] for j, t in enumerate(edges.values()) if t is not None}
        svg = graph_svg(diagram.source(self.language, texts, shares))
        self.panels.append(Panel(self.say(title), svg, self.frame))

    def slider(
        self,
        label: Label,
        values: Iterable[T],
        *,
        start: T | None = None,
        stills: Iterable[T] | None = None,
    ) -> Iterator[T]:
        """Loop over `values`: what a turn draws shows only at that value.

        `start` and `stills` are as in `nnlab.viz.slider`.
        """
        if self.scale is not None:
            raise ValueError("a figure has one slider. Draw every panel in its loop.")
        values = list(values)
        self.scale = scale_of(label, values, start, stills)
        for frame, value in enumerate(values):
            self.frame, shared = frame, [p for p in self.panels if p.frame is None]
            before = {artist for panel in shared for artist in panel.artists()}
            for panel in shared:
                panel.restart_colors()
            yield value
            for panel in shared:
                for artist in panel.artists():
                    if artist not in before:
                        panel.claim(artist, frame)
        self.frame = None

    def note(self, english: Label, chinese: str | None = None) -> None:
        """Set the line of text under this frame of the slider."""
        if self.frame is None:
            raise ValueError("call canvas.note() inside the loop over canvas.slider().")
        self.notes[self.frame] = self.say(english, chinese)

    def frames(self, name: str) -> list[str]:
        """The HTML of all the panels, for each frame. Without a slider there is one."""
        if not self.panels:
            raise ValueError(
                f"the figure {name} drew nothing. "
                "Call canvas.panel() or canvas.dot() in it."
            )
        if self.frame is not None:
            raise ValueError(f"the figure {name} left its slider's loop early.")
        count = len(self.scale.values) if self.scale else 1
        drawn = [panel.markup(count) for panel in self.panels]
        return ["".join(parts) for parts in zip(*drawn, strict=True)]

    def shades(self, color: str = COLORS.blue, negative: str | None = None) -> Any:
        """A colour map from clear to `color`, or from `negative` through clear."""
        from matplotlib.colors import LinearSegmentedColormap, to_rgba

        stops = [(0.0, to_rgba(color, 0)), (1.0, to_rgba(color))]
        if negative:
            below = [(0.0, to_rgba(negative)), (0.5, to_rgba(negative, 0))]
            stops = [*below, (0.5, to_rgba(color, 0)), stops[1]]
        return LinearSegmentedColormap.from_list("shades", stops)


@dataclass(frozen=True, repr=False)
class Figure(View):
    """A figure's finished panels in each language."""

    name: str
    titles: tuple[str, ...]
    panels: dict[str, str]

    def __repr__(self) -> str:
        return f"<figure {self.name}{': ' * bool(self.titles)}{'; '.join(self.titles)}>"

    def body(self, language: str) -> str:
        return f'<div class="nn-panels">{self.panels[language]}</div>'


def in_both(english: Scale, chinese: Scale) -> Scale:
    """One scale from a slider's two, whose words may have come from `canvas.say`."""

    def both(first: Label, second: Label) -> Words:
        return Words(say(first, "en"), say(second, "zh"))

    values = tuple(map(both, english.values, chinese.values))
    return replace(english, label=both(english.label, chinese.label), values=values)


def paint(name: str, draw: Callable[[Canvas], object]) -> View:
    """Draw on a canvas for each language, and join the results."""
    require("matplotlib")
    from nnlab.viz.axes import book_style

    @functools.cache
    def edition(language: str) -> tuple[Canvas, list[str]]:
        draw(canvas := Canvas(language))
        return canvas, canvas.frames(name)

    with book_style():
        editions = [edition(Canvas.only_language or code) for code in LANGUAGES]
    (english, chinese), frames = zip(*editions, strict=True)
    titles = tuple(dict.fromkeys(p.title for p in english.panels if p.title))
    views = tuple(
        Figure(name, titles, dict(zip(LANGUAGES, pair, strict=True)))
        for pair in zip(*frames, strict=True)
    )
    if english.scale is None or chinese.scale is None:
        return views[0]
    notes = tuple(
        Words(english.notes.get(i, ""), chinese.notes.get(i, ""))
        for i in range(len(views))
    )
    return Slider(in_both(english.scale, chinese.scale), views, notes)


def figure(draw: Callable[Concatenate[Canvas, P], object]) -> Callable[P, View]:
    """Turn `draw(canvas, *args)` into a function of `*args` that gives a `View`."""

    @functools.wraps(draw)
    def drawn(*args: P.args, **kwargs: P.kwargs) -> View:
        return paint(draw.__name__, lambda canvas: draw(canvas, *args, **kwargs))

    return drawn
