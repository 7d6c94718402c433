"""Draw docs/performance.svg from the rows of docs/performance.md that have a goal and a peer."""

import math
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
ROW = re.compile(r"^\| (.+?) \| (.+?) \|.*?\| ([\d.]+)x \(.+?\) \| ([\d.]+)x (met)?", re.MULTILINE)
OUR_OWN = ("cold check alone", "linear growth", "a budget")
WIDTH, ROW_HEIGHT, LEVEL, DOUBLING = 1000, 20, 680, 52


def position(ratio: float) -> int:
    return round(LEVEL + DOUBLING * math.log2(ratio))


def shapes(rows: list[tuple[str, ...]]) -> Iterator[str]:
    yield '<rect width="100%" height="100%" fill="white"/>'
    legend = "Times as fast as the peer. A black mark is the goal, and orange misses it."
    yield f'<text x="10" y="20" font-weight="bold">{legend}</text>'
    for ratio in (0.25, 0.5, 1, 2, 4, 8, 16, 32):
        yield f'<path d="M{position(ratio)} 26v{len(rows) * ROW_HEIGHT}" stroke="#ddd"/>'
        yield f'<text x="{position(ratio)}" y="20" text-anchor="middle">{ratio}x</text>'
    for number, (work, peer, ratio, goal, met) in enumerate(rows):
        y, end = 38 + number * ROW_HEIGHT, position(float(ratio))
        label = escape(f"{work} / {peer}".replace("`", ""))
        colour = "#2166ac" if met else "#e08214"
        yield f'<text x="10" y="{y + 4}">{label}</text>'
        yield f'<path d="M{LEVEL} {y}H{end}" stroke="{colour}" stroke-width="12"/>'
        yield f'<path d="M{position(float(goal))} {y - 8}v16" stroke="black" stroke-width="2"/>'
        yield f'<text x="{WIDTH - 8}" y="{y + 4}" text-anchor="end">{ratio}x</text>'


def chart() -> str:
    rows = [row for row in ROW.findall(PAGE.read_text("utf-8")) if not row[1].startswith(OUR_OWN)]
    size = f'viewBox="0 0 {WIDTH} {36 + len(rows) * ROW_HEIGHT}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, *shapes(rows), "</svg>\n"])


if __name__ == "__main__":
    PAGE.with_suffix(".svg").write_text(chart(), "utf-8")
