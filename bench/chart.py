#!/usr/bin/env python3
"""Draws performance.svg from the rows of docs/reference/performance.md that compare VMAF with libvmaf."""

from collections.abc import Iterator
from html import escape
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs/reference/performance.md"
LABEL, UNIT, LINE = 260, 48, 20  # In pixels: the labels, a ratio of 1, and a row.


def ratios(page: str) -> Iterator[tuple[str, float]]:
    """Of the tables whose first column is Hardware."""
    titles: list[str] = []
    for line in page.splitlines():
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if not line.startswith("|") or not titles:
            titles = cells if line.startswith("|") else []
        elif titles[0] == "Hardware" and cells[0].strip("-:"):
            yield ", ".join(cells[: titles.index("libvmaf fps")]), float(cells[titles.index("Ratio")])


def draw(bars: list[tuple[str, float]]) -> str:
    width = LABEL + round(UNIT * max(ratio for _, ratio in bars)) + 50
    height = LINE * (len(bars) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-size="12"'
        ' font-family="sans-serif">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{LABEL}" y="16" font-weight="bold">Speed, as a multiple of libvmaf\'s (dashed)</text>',
    ]
    for row, (label, ratio) in enumerate(bars):
        y, length = LINE * row + 28, round(UNIT * ratio)
        parts += [
            f'<text x="{LABEL - 8}" y="{y + 11}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{LABEL}" y="{y}" width="{length}" height="14" fill="#4e8fd1"/>',
            f'<text x="{LABEL + length + 6}" y="{y + 11}">{ratio:.1f}</text>',
        ]
    parts.append(f'<path d="M{LABEL + UNIT} 24V{height - 12}" stroke="#000" stroke-dasharray="3"/>')
    return "\n".join([*parts, "</svg>", ""])


if __name__ == "__main__":
    PAGE.with_suffix(".svg").write_text(draw(list(ratios(PAGE.read_text()))))
