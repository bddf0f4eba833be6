"""Diagrams laid out by hand: neurons, boxes, wires, grids and braces."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.patches import Circle, FancyBboxPatch, PathPatch, Polygon, Rectangle
from matplotlib.path import Path
from numpy import ndarray
from numpy.typing import ArrayLike

from nnlab.viz.theme import COLORS, text_width
from nnlab.viz.view import Label, as_cell, say

LINE = 0.17  # the height of a line of text; all lengths are in inches
HEAD, GAP = 0.085, 0.04  # an arrowhead's length, and half the space between twin wires
Point = tuple[float, float]


class Shape(NamedTuple):
    """Where a part lies: its centre, and half its width and height."""

    centre: ndarray
    half: ndarray
    round: bool = False

    def reach(self, offset: ndarray, direction: ndarray) -> float:
        """How far it is to the outline, from `offset` off the centre."""
        if not self.half.any():
            return 0.0
        if self.round:
            return float(np.sqrt(max(0, self.half[0] ** 2 - offset @ offset))) + 0.02
        room = self.half - offset * np.sign(direction)
        return float(np.min(room / np.maximum(np.abs(direction), 1e-9))) + 0.02


class Sketch:
    """A panel to draw on, in inches from its top left corner. `ax` is its Axes.

    A part is placed by its centre and has a key, by which wires find it.
    """

    def __init__(self, ax: Any, language: str) -> None:
        self.ax, self.language = ax, language
        self.shapes: dict[Hashable, Shape] = {}
        width, height = ax.figure.get_size_inches()
        ax.set(position=(0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        ax.set_axis_off()
        ax.set_in_layout(False)

    def words(self, label: object) -> str:
        return say(as_cell(label), self.language)

    def text(self, at: ArrayLike, label: object, color: str = "", **style: Any) -> None:
        """Text centred on a point. `style` is matplotlib's, such as `ha="left"`."""
        shade = {COLORS.blue: COLORS.value_text, COLORS.orange: COLORS.gradient_text}
        style = {"ha": "center", "va": "center_baseline", "parse_math": False} | style
        color = shade.get(color, color or COLORS.ink)
        angle: Any = style.get("rotation", 0)
        down = LINE * np.array([np.sin(np.radians(angle)), np.cos(np.radians(angle))])
        lines = self.words(label).split("\n")
        for i, line in enumerate(lines):  # one by one, so that any font centres them
            x, y = np.asarray(at) + (i - (len(lines) - 1) / 2) * down
            self.ax.text(x, y, line, color=color, rotation_mode="anchor", **style)

    def stack(self, at: Point, label: object, value: object, grad: object) -> ndarray:
        """Write a part's name, value and gradient, and give half their size."""
        given = (label, COLORS.ink), (value, COLORS.blue), (grad, COLORS.orange)
        lines = [
            (line, color)
            for text, color in given
            for line in self.words(text).splitlines()
        ]
        for i, (line, color) in enumerate(lines):
            y = at[1] + (i - (len(lines) - 1) / 2) * LINE
            weight = "bold" if color == COLORS.orange else "normal"
            self.text((at[0], y), line, color, weight=weight)
        width = max((text_width(line) for line, _ in lines), default=0)
        return np.array([width, len(lines) * LINE]) / 2

    def neuron(
        self,
        key: Hashable,
        at: Point,
        label: object = "",
        value: object = "",
        grad: object = "",
        *,
        color: str = COLORS.gray,
        radius: float | None = None,
    ) -> None:
        """A circle round a name, a blue value and an orange gradient."""
        half = self.stack(at, label, value, grad)
        radius = radius or max(0.17, half.max() + 0.08)
        self.ax.add_artist(Circle(at, radius, **outline(color)))
        self.shapes[key] = Shape(np.array(at), np.full(2, radius), round=True)

    def box(
        self,
        key: Hashable,
        at: Point,
        label: object = "",
        value: object = "",
        grad: object = "",
        *,
        color: str = COLORS.gray,
        size: Point | None = None,
    ) -> None:
        """A rounded box, which fits its text unless it is given a `size`."""
        fitted = self.stack(at, label, value, grad) + np.array([0.1, 0.06])
        half = fitted if size is None else np.array(size) / 2
        corner, rounded = tuple(at - half), "round,pad=0,rounding_size=0.08"
        width, height = 2 * half
        box = FancyBboxPatch(corner, width, height, rounded, **outline(color))
        self.ax.add_artist(box)
        self.shapes[key] = Shape(np.array(at), half)

    def grid(
        self,
        key: Hashable,
        at: Point,
        values: ArrayLike,
        title: Label = "",
        *,
        rows: Sequence[object] = (),
        columns: Sequence[object] = (),
        lit: Iterable[tuple[int, int]] = (),
        color: str = COLORS.blue,
        cell: float | Point = 0.3,
        shade: ArrayLike | None = None,
    ) -> Callable[[float, float], Point]:
        """A matrix of numbers or words, under its title. A vector is one row.

        The cells in `lit` stand out, and `shade`, from 0 to 1, fills each cell.
        Cell (i, j) has the key `(key, i, j)`. The result maps i, j to its centre.
        """
        table = np.atleast_2d(np.array(values, dtype=object))
        size, lit = np.broadcast_to(np.array(cell, float), 2), set(lit)
        if table.ndim != 2 or not lit <= set(np.ndindex(table.shape)):
            raise ValueError(
                f"a grid needs a matrix that holds the cells in lit, but got shape "
                f"{list(table.shape)} and lit={sorted(lit)}."
            )
        half = size * table.shape[::-1] / 2
        fills = np.broadcast_to(0 if shade is None else shade, table.shape)

        def centre(i: float, j: float) -> Point:
            x, y = at - half + size * (j + 0.5, i + 0.5)
            return x, y

        for (i, j), value in np.ndenumerate(table):
            on, (x, y) = (i, j) in lit, centre(i, j) - size / 2
            fill = color, max(0.3 if on else 0.07, 0.6 * fills[i, j])
            square = Rectangle((x, y), size[0], size[1], fc=fill)
            square.set(edgecolor=(color, 1 if on else 0.5), lw=1.4 if on else 0.6)
            self.ax.add_artist(square)
            self.text(centre(i, j), value)
            self.shapes[key, i, j] = Shape(np.array(centre(i, j)), size / 2)
        left, top = at - half
        for i, name in enumerate(rows):
            self.text((left - 0.06, centre(i, 0)[1]), name, ha="right")
        for j, name in enumerate(columns):
            self.text((centre(0, j)[0], top - 0.11), name)
        above = top - 0.12 - LINE * bool(len(columns))
        self.text((at[0], above), title, color, weight="bold")
        self.shapes[key] = Shape(np.array(at), half)
        return centre

    def find(self, end: Any) -> Shape:
        """The part with this key, or else this point."""
        if isinstance(end, Hashable) and end in self.shapes:
            return self.shapes[end]
        if np.shape(end) == (2,) and np.asarray(end).dtype.kind in "if":
            return Shape(np.array(end, float), np.zeros(2))
        raise ValueError(f"{end!r} is neither a point nor the key of a part drawn yet.")

    def wire(
        self,
        start: Any,
        end: Any,
        label: object = "",
        back: object = None,
        *,
        at: float = 0.5,
        color: str = COLORS.blue,
        dashed: bool = False,
    ) -> None:
        """An arrow between two keys or points, and a reversed one if there is `back`.

        `label` and `back` lie along the wire, above and below it, the part `at` of
        the way along. Beside a steep wire they stand level, to its left and right.
        """
        a, b = self.find(start), self.find(end)
        if not (length := np.linalg.norm(b.centre - a.centre)):
            raise ValueError(f"the wire from {start!r} to {end!r} has no length.")
        along = (b.centre - a.centre) / length
        steep = abs(along[1]) > 0.8
        across = np.array([-along[1], along[0]])
        across *= np.sign(across[0 if steep else 1])  # to the right, or down
        wires = [(label, color, -1), (back, COLORS.orange, 1)]
        for text, paint, side in wires[: 1 if back is None else 2]:
            offset = across * side * GAP * (back is not None)
            p = a.centre + offset + along * a.reach(offset, along)
            q = b.centre + offset - along * b.reach(offset, -along)
            self.arrow(*((p, q) if side < 0 else (q, p)), paint, dashed)
            spot, lines = p + at * (q - p), self.words(text).count("\n") + 1
            if steep:
                clear = 0.06 + lines * LINE / 2 * abs(along[0] / along[1])
                align = "left" if side > 0 else "right"
                self.text(np.add(spot, (side * clear, 0)), text, paint, ha=align)
            else:
                spot += across * side * (0.02 + lines * LINE / 2)
                angle = -np.degrees(np.arctan(along[1] / along[0]))
                self.text(spot, text, paint, rotation=angle)

    def arrow(self, p: ndarray, q: ndarray, color: str, dashed: bool) -> None:
        head = HEAD * (q - p) / np.linalg.norm(q - p)
        neck, wing = q - head, 0.36 * np.array([-head[1], head[0]])
        self.stroke(Path([p, neck]), color, ls="--" if dashed else "-")
        self.ax.add_artist(Polygon([q, neck + wing, neck - wing], fc=color, lw=0))

    def stroke(self, path: Path, color: str, **style: Any) -> None:
        self.ax.add_artist(PathPatch(path, fill=False, ec=color, lw=1.1, **style))

    def brace(
        self, start: Point, end: Point, label: object = "", color: str = COLORS.gray
    ) -> None:
        """A curly brace. Left to right it points up; top to bottom, to the right."""
        p, q = np.array(start, float), np.array(end, float)
        if not (length := np.linalg.norm(q - p)):
            raise ValueError(f"the brace from {start} to {end} has no length.")
        along = 0.05 * (q - p) / length
        out, middle = np.array([along[1], -along[0]]), (p + q) / 2
        tip, curve = middle + 2 * out, [Path.CURVE3] * 2
        for foot, step in ((p, along), (q, -along)):
            points = [foot, foot + out, foot + out + step, middle + out - step]
            codes = [Path.MOVETO, *curve, Path.LINETO, *curve]
            self.stroke(Path([*points, middle + out, tip], codes), color)
        paint, lines = color * (color != COLORS.gray), self.words(label).count("\n") + 1
        if abs(out[0]) > abs(out[1]):
            self.text(tip + out, label, paint, ha="left" if out[0] > 0 else "right")
        else:
            self.text(tip + out * (0.6 + 10 * LINE * lines), label, paint)


def outline(color: str) -> dict[str, Any]:
    return {"ec": color, "fc": (color, 0.1), "lw": 1.2}
