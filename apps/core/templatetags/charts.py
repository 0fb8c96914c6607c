from collections.abc import Sequence
from typing import Any

from django import template

register = template.Library()

# The plot's place within the template's 360 by 150 view box.
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 350, 22, 122


@register.inclusion_tag("core/_line_chart.html")
def line_chart(points: Sequence[Sequence[float]], x_title: str, y_title: str) -> dict[str, Any]:
    """A line over axes that include zero. With fewer than two points, nothing is drawn."""
    if len(points) < 2:
        return {}
    xs, ys = zip(*points, strict=True)
    widest, lowest, highest = max(xs) or 1, min(0, *ys), max(0, *ys)
    scale = (_BOTTOM - _TOP) / (highest - lowest or 1)
    placed = ((_LEFT + (_RIGHT - _LEFT) * x / widest, _BOTTOM - scale * (y - lowest)) for x, y in points)
    return {
        "line": " ".join(f"{x:.1f},{y:.1f}" for x, y in placed),
        "x_title": x_title,
        "y_title": y_title,
        "widest": widest,
        "lowest": lowest,
        "highest": highest,
        "first": points[0],
        "last": points[-1],
    }
