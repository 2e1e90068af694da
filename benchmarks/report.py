"""Results as a Markdown table, and as a chart of how much of each budget is used."""

from html import escape

from benchmarks.bench import Result

Results = dict[str, dict[str, Result]]  # by step, then by vault

_ROW, _LEFT, _FULL, _TOP = 20, 310, 340, 34
_STYLE = """
text { font: 12px system-ui, sans-serif; fill: #24292f } rect { fill: #3d7ea6 } .missed { fill: #c2452d }
line { stroke: #57606a; stroke-dasharray: 3 3 }
@media (prefers-color-scheme: dark) { text { fill: #c9d1d9 } line { stroke: #8b949e } }
"""


def table(results: Results) -> str:
    vaults = list(dict.fromkeys(vault for by_vault in results.values() for vault in by_vault))
    rows = [["Step", *vaults], ["---", *["--:"] * len(vaults)]]
    rows += [[step, *(cell(found.get(vault)) for vault in vaults)] for step, found in results.items()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def cell(result: Result | None) -> str:
    if result is None:
        return ""
    text = f"{result.value:,.{1 if result.value < 100 else 0}f}" + (
        "" if result.unit == "B" else f" {result.unit}"
    )
    text = f"**{text}**" if result.missed else text
    return f"{text} / {result.budget:g}" if result.budget else text


def chart(results: Results, vault: str) -> str:
    shares = [
        (result.value / result.budget, result)
        for found in results.values()
        if (result := found.get(vault)) and result.budget
    ]
    height, edge = _TOP + _ROW * len(shares), _LEFT + _FULL
    shapes = [f'<text x="{edge}" y="14" text-anchor="middle">budget at {escape(vault)} pages</text>']
    for row, (share, result) in enumerate(shares):
        y, width = _TOP + _ROW * row, round(min(share, 1.3) * _FULL)
        shapes += [
            f'<text x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{escape(result.step)}</text>',
            f'<rect x="{_LEFT}" y="{y - 6}" width="{width}" height="12" class="{"missed" * result.missed}"/>',
            f'<text x="{max(edge, _LEFT + width) + 8}" y="{y + 4}">{share:.0%}</text>',
        ]
    shapes.append(f'<line x1="{edge}" y1="20" x2="{edge}" y2="{height - 8}"/>')
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{edge + 150}" height="{height}">'
    return "\n".join([opening, f"<style>{_STYLE}</style>", *shapes, "</svg>", ""])
