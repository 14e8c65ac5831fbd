"""A matplotlib chart as an SVG element that can share a page with others."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_WIDTH, _HEIGHT = 360, 230
_POINTS_PER_INCH = 72
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "text.color": "#1c2430",
    "axes.edgecolor": "#9aa3b0",
    "axes.labelcolor": "#586273",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": "#586273",
    "ytick.color": "#586273",
    "legend.frameon": False,
}
_ROOT = Markup('<svg role="img" aria-label="{}" viewBox="0 0 {} {}">')
_NOT_FOR_A_PAGE = re.compile(r'<style.*?</style>|(?<=<g) id="[^"]*"|(?<=\n) +', re.DOTALL)
"""A style sheet that would reach the whole page, ids that every chart has, and indentation."""


def inline_svg(draw: Callable[[Axes], None], title: str, *, number: int) -> Markup:
    """`number` keeps the ids of a page's charts apart, and the same from run to run."""
    text = io.StringIO()
    settings = _STYLE | {"svg.hashsalt": f"chart-{number}"}
    with style.context(["default", settings]), warnings.catch_warnings():
        # The browser draws the text, with fonts that matplotlib does not have.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(_WIDTH / _POINTS_PER_INCH, _HEIGHT / _POINTS_PER_INCH))
        draw(figure.add_axes((0.15, 0.17, 0.82, 0.76)))
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=no_metadata)
    content = text.getvalue().partition("<svg")[2].partition(">")[2]
    return _ROOT.format(title, _WIDTH, _HEIGHT) + Markup(_NOT_FOR_A_PAGE.sub("", content))
