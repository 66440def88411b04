"""Draws speed-ups as a bar chart in SVG."""

from __future__ import annotations

from html import escape

COLORS = {"typical": "#2b6cb0", "large": "#dd6b20"}
WIDTH, LABELS, ROW, TOP = 720, 250, 22, 44


def draw(bars: list[tuple[str, str, float]]) -> str:
    """Each bar is a job, a set of modules and a ratio."""
    height = TOP + ROW * len(bars) + 12
    scale = (WIDTH - LABELS - 60) / max(ratio for _, _, ratio in bars)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" role="img"'
        ' font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        '<text x="12" y="24" font-size="15" font-weight="bold">Speed as a multiple of SPIRV-Tools\' (CPU time)</text>',
    ]
    for number, (job, modules, ratio) in enumerate(bars):
        y, length = TOP + ROW * number, ratio * scale
        lines += [
            f'<text x="{LABELS - 8}" y="{y + 13}" text-anchor="end">{escape(job)}, {modules}</text>',
            f'<rect x="{LABELS}" y="{y}" width="{length:.1f}" height="{ROW - 5}" fill="{COLORS[modules]}"/>',
            f'<text x="{LABELS + length + 6:.1f}" y="{y + 13}">{ratio:.1f}&#215;</text>',
        ]
    return "\n".join([*lines, "</svg>", ""])
