"""Draws docs/performance.svg from the table: a bar for each row that has a peer, on a logarithmic axis."""
import math
from html import escape

import table

WIDTH, LEFT, RIGHT, TOP, ROW_HEIGHT = 960, 410, 215, 62, 24
STYLE = """<style>
text { font: 13px sans-serif; fill: #1f2328 } .title { font-size: 16px; font-weight: bold } .note { fill: #59636e }
line { stroke: #d1d9e0 } .bar { fill: #2f6fbd }
</style>"""


def text(x, y, content, anchor="start", kind="label"):
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" class="{kind}">{escape(content)}</text>'


def draw():
    rows = [dict(zip(table.COLUMNS, line)) for line in table.read()]
    bars = [(row, float(row["Speed-up"].replace(",", ""))) for row in rows if row["Speed-up"]]
    decades = max(1, math.ceil(math.log10(max((ratio for _, ratio in bars), default=1))))
    bottom = TOP + ROW_HEIGHT * len(bars)

    def x_of(ratio):
        return LEFT + (WIDTH - LEFT - RIGHT) * math.log10(ratio) / decades

    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 14}">', STYLE,
             '<rect width="100%" height="100%" fill="white"/>',
             text(14, 26, "How many times as fast as the fastest peer (logarithmic scale)", kind="title"),
             text(WIDTH - 14, TOP - 8, "offpack / peer", "end", "note")]
    for ratio in (10**decade for decade in range(decades + 1)):
        parts += [f'<line x1="{x_of(ratio):.1f}" x2="{x_of(ratio):.1f}" y1="{TOP - 2}" y2="{bottom}"/>',
                  text(x_of(ratio), TOP - 8, f"{ratio:,}×", "middle", "note")]
    for place, (row, ratio) in enumerate(bars):
        y = TOP + ROW_HEIGHT * place
        start, end = sorted([LEFT, x_of(ratio)])
        times = [cell.split(": ")[-1].split(", ")[0] for cell in (row["offpack"], row["Fastest peer"])]
        parts += [text(LEFT - 20, y + 16, row["Job"].replace("`", ""), "end"),
                  f'<rect class="bar" x="{start:.1f}" y="{y + 4}" width="{end - start:.1f}" height="16"/>',
                  text(end + 5, y + 16, f"{row['Speed-up']}×"),
                  text(WIDTH - 14, y + 16, " / ".join(times), "end", "note")]
    table.PAGE.with_suffix(".svg").write_text("\n".join([*parts, "</svg>\n"]))
