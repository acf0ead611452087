"""Time and memory against the number of routes, as two panels of SVG."""

import math
from collections.abc import Iterator, Mapping

from benchmarks.api import Json

Series = Mapping[str, Mapping[int, Json]]

_PANELS = {"wall": "Seconds until all are Ready", "megabytes": "Peak memory, MB"}
_COLOURS = {"routekeeper": "#0b62c4", "floor": "#6b7280"}
_WIDTH, _HEIGHT, _MARGIN = 300, 200, 50
_STEP = _WIDTH + 2 * _MARGIN + 30


def svg(series: Series) -> str:
    size = f'width="{2 * _STEP}" height="{_HEIGHT + 2 * _MARGIN}"'
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">']
    lines.append(f'<rect {size} fill="white"/>')
    for index, (figure, title) in enumerate(_PANELS.items()):
        lines.append(f'<g transform="translate({index * _STEP + _MARGIN} {_MARGIN})">')
        lines += [f'<text y="-20" font-weight="bold">{title}</text>', *_panel(series, figure), "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def _panel(series: Series, figure: str) -> Iterator[str]:
    largest = max(size for runs in series.values() for size in runs)
    highest = max(run[figure] for runs in series.values() for run in runs.values())
    tick = 10 ** math.floor(math.log10(highest / 5))
    tick *= next(factor for factor in (1, 2, 5, 10) if highest / (tick * factor) <= 6)
    ticks = math.ceil(highest / tick)
    for step in range(ticks + 1):
        y = _HEIGHT * (1 - step / ticks)
        yield f'<path d="M0 {y:.0f}H{_WIDTH}" stroke="#e5e7eb"/>'
        yield f'<text x="-6" y="{y + 4:.0f}" text-anchor="end">{step * tick:g}</text>'
    for size in next(iter(series.values())):
        yield f'<text x="{_WIDTH * size / largest:.0f}" y="{_HEIGHT + 18}" text-anchor="middle">{size:,}</text>'
    yield f'<text x="{_WIDTH / 2}" y="{_HEIGHT + 38}" text-anchor="middle">routes</text>'
    for name, runs in series.items():
        colour = _COLOURS[name]
        points = [
            (_WIDTH * size / largest, _HEIGHT * (1 - run[figure] / (ticks * tick)))
            for size, run in runs.items()
        ]
        spelt = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
        yield f'<polyline points="{spelt}" fill="none" stroke="{colour}" stroke-width="2"/>'
        yield from (f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3" fill="{colour}"/>' for x, y in points)
        yield f'<text x="{_WIDTH + 7}" y="{points[-1][1] + 4:.0f}" fill="{colour}">{name}</text>'
