"""Makes the manual's pictures from layoutbench's own offsets and traces, drawn as its report draws them.

Usage, from the root of a checkout: build/venv/bin/python docs/pictures/draw.py build/layoutbench [FOLDER]
"""

import json
import shutil
import subprocess
import sys
from html import escape
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jinja2 import Environment, PackageLoader
from layoutbench_plot import cli, palette, profiles
from layoutbench_plot.pictures import BOX, LINE, Drawing

HERE = Path(__file__).resolve().parent
KERNELS = HERE.parents[1] / "examples/profile/kernels.cu"
RECORD, RECORDS, SHOWN_RECORD = "x:f32,y:f32,z:f32,u:f32,v:f32,w:f32", 4, 1
GROUPINGS = {
    "stacked": "an array of structs",
    "stacked:16": "the same with alignas(16), which pads it",
    "soa": "a struct of arrays: a plane per scalar",
    "aosoa:float2": "a plane per 8 bytes",
    "caspar": "a plane per 16 bytes",
    "groups:x+u,y+z+v+w": "your own planes: the hot fields and the cold",
    "aosoa:float:2": "planes interleaved in blocks, here of 2 records",
}
ORDERINGS = ["right", "left", "pitched:32", "tiled:2x3"]
ROWS, COLUMNS = 4, 6
CELL, PLANE_GAP = 18, 8  # pixels
WIDTH, MARGIN, ZOOM = 600, 10, 1.4


class Artist:
    def __init__(self, program: str, scratch: Path) -> None:
        self.program, self.scratch = program, scratch

    def run(self, *arguments: object) -> str:
        words = [self.program, *map(str, arguments)]
        return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout

    def explain(self, record: str, layout: str, shape: str, places: list[str]) -> Any:
        flags = ["--record", record, "--layout", layout, "--shape", shape]
        return json.loads(self.run("explain", *flags, *(f"--at={place}" for place in places), "--json"))

    def grouping(self, layout: str) -> Drawing:
        """Memory from left to right, with the gaps between planes closed up."""
        facts = self.explain(RECORD, layout, str(RECORDS), [str(i) for i in range(RECORDS)])
        owners = {
            offset: (name, i)
            for i, place in enumerate(facts["at"])
            for name, offset in zip(facts["scalars"], place["offsets"], strict=True)
        }
        spans = [(plane["base"], plane["slot_bytes"] * RECORDS) for plane in facts["planes"]]
        drawing = Drawing(layout, "", palette.GOOD, layout, GROUPINGS[layout], height=LINE, width=WIDTH)
        x = 0
        for start, size in [(0, facts["bytes"])] if "block" in facts else spans:
            for offset in range(start, start + size, 4):
                name, i = owners.get(offset, ("", -1))
                drawing.box("field" if i == SHOWN_RECORD else "padding" if name else "idle-field", x, 0, CELL)
                drawing.texts.append(("name", x + CELL / 2, 10.5, name and f"{name}{i}"))
                x += CELL
            x += PLANE_GAP
        return drawing

    def orderings(self) -> Drawing:
        caption = (
            f"each element's place in memory, in a grid of {ROWS} x {COLUMNS}; the first four are coloured"
        )
        drawing = Drawing(
            "", "", palette.GOOD, "Orderings", caption, height=LINE + ROWS * BOX + 2, width=WIDTH
        )
        cells = list(product(range(ROWS), range(COLUMNS)))
        for n, layout in enumerate(ORDERINGS):
            facts = self.explain("f32", layout, f"{ROWS}x{COLUMNS}", [f"{r},{c}" for r, c in cells])
            left = n * WIDTH / len(ORDERINGS)
            drawing.texts.append(("note", left, 10.5, layout))
            for (row, column), place in zip(cells, facts["at"], strict=True):
                slot, x, y = place["offsets"][0] // 4, left + column * CELL, LINE + row * BOX
                drawing.box("field" if slot < 4 else "padding", x, y, CELL)
                drawing.texts.append(("name", x + CELL / 2, y + 10.5, str(slot)))
        return drawing

    def request(self, title: str, array: str, launch: str) -> Drawing:
        """The most wasteful load of one array."""
        result = self.scratch / "profile.json"
        self.run("profile", KERNELS, "--kernel", *launch.split(), "-o", result)
        lines = json.loads(result.read_text())["benchmarks"][0]["lines"]
        loads = [line for line in lines if (line["array"], line["kind"]) == (array, "load")]
        drawing = profiles.worst_request(loads)
        assert drawing
        drawing.uses = title
        return drawing

    def bandwidth(self) -> Path:
        result = self.scratch / "pose.json"
        sweep = "--record pose --layout stacked soa caspar --kernel copy gather"
        self.run("predict", *sweep.split(), "-o", result)
        if cli.main([str(result), "-o", str(self.scratch)]) != 0:
            sys.exit(1)
        return self.scratch / "bandwidth.png"


def sheet(drawings: list[Drawing]) -> str:
    """One SVG file, on its own paper, so that it reads the same on a dark page."""
    templates = Environment(loader=PackageLoader("layoutbench_plot"), autoescape=True, trim_blocks=True)
    parts: Any = templates.get_template("parts.html").module
    body, y = [], MARGIN
    for one in drawings:
        title = f'<tspan class="title">{escape(one.uses)}</tspan> {escape(one.caption)}'
        place = f'<svg x="{MARGIN}" y="{y + 15}" width="{one.width}" height="{one.height + 2}" '
        body.append(f'<text x="{MARGIN}" y="{y + 10}">{title}</text>')
        body.append(f'<g style="--layout:{one.colour}">{str(parts.svg(one)).replace("<svg ", place)}</g>')
        y += one.height + 22
    width = max(one.width for one in drawings) + 2 * MARGIN
    style = f".picture {{ --ink: {palette.INK}; --muted: {palette.MUTED}; --rule: {palette.RULE}; }}\n"
    style += templates.get_template("picture.css").render()
    style += "\n.picture .title { fill: var(--ink); font-weight: bold; }"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="picture" viewBox="0 0 {width} {y}" '
        f'width="{width * ZOOM:.0f}">\n<style>\n{style}\n</style>\n'
        f'<rect width="{width}" height="{y}" rx="4" fill="{palette.PAPER}"/>\n'
        + "\n".join(body)
        + "\n</svg>\n"
    )


def main(program: str, folder: Path) -> None:
    line, square = "--grid 1 --block 32 --arg n=32", "--grid 1 --block 32x8 --arg side=32"
    with TemporaryDirectory() as scratch:
        artist = Artist(program, Path(scratch))
        sheets = {
            "groupings": [artist.grouping(layout) for layout in GROUPINGS],
            "orderings": [artist.orderings()],
            "sectors": [
                artist.request("bodies[i].vx", "bodies", f"drift {line}"),
                artist.request("vx[i]", "vx", f"drift_split {line}"),
            ],
            "banks": [
                artist.request("tile[32][32]", "tile", f"transpose<0> {square}"),
                artist.request("tile[32][33]", "tile", f"transpose<1> {square}"),
            ],
        }
        for name, drawings in sheets.items():
            (folder / f"{name}.svg").write_text(sheet(drawings), "utf-8")
        shutil.copy(artist.bandwidth(), folder)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]) if sys.argv[2:] else HERE)
