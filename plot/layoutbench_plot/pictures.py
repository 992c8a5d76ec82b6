"""The geometry of a layout's picture: each plane's slot, and the sectors that one warp touches."""

from dataclasses import dataclass, field
from itertools import groupby

from . import palette, units
from .results import SECTOR_BYTES, Facts, Run, grouped

SLOT_WIDTH = 120  # pixels
STRIP_START = 140
SECTORS_TO_A_LINE = 14
MOST_SECTORS = 4 * SECTORS_TO_A_LINE  # drawn for a plane
PITCH = SECTOR_BYTES + 4  # a byte is a pixel
BOX, LINE = 14, 18
LETTER = 6.2
MOST_USES = 3


@dataclass
class Drawing:
    layout: str
    record: str
    colour: str
    uses: str
    caption: str = ""
    height: int = 0
    width: int = STRIP_START + SECTORS_TO_A_LINE * PITCH
    paths: dict[str, list[str]] = field(default_factory=dict)  # by CSS class
    texts: list[tuple[str, float, float, str]] = field(default_factory=list)

    def box(self, kind: str, x: float, y: float, width: float, height: float = BOX) -> None:
        self.paths.setdefault(kind, []).append(f"M{x:.4g} {y:g}h{width:.3g}v{height:g}h{-width:.3g}z")


def _spans(plane: Facts) -> list[tuple[int, int, str]]:
    """(start, end, kind) within a slot, neighbours joined. A kind is `used`, `later` or `idle`."""
    first, width = plane.get("first_access", (0, plane["slot_bytes"]))
    spans: list[tuple[int, int, str]] = []
    for place, size, _, is_used in sorted(plane["cells"]):
        kind = "idle" if not is_used else "used" if first <= place < first + width else "later"
        if spans and spans[-1][1:] == (place, kind):
            spans[-1] = (spans[-1][0], place + size, kind)
        else:
            spans.append((place, place + size, kind))
    return spans


def _draw_slot(drawing: Drawing, plane: Facts, fields: list[str], widest: int) -> None:
    scale, y = SLOT_WIDTH / widest, drawing.height
    drawing.box("padding", 0, y, plane["slot_bytes"] * scale)
    for (index, is_used), run in groupby(sorted(plane["cells"]), lambda cell: cell[2:]):
        cells = list(run)
        start, end = cells[0][0] * scale, (cells[-1][0] + cells[-1][1]) * scale
        drawing.box("field" if is_used else "idle-field", start, y, end - start)
        name, letters = "".join(fields[index : index + 1]), int((end - start - 2) / LETTER)
        if len(name) > letters:
            name = name[: letters - 1] + "…" if letters > 2 else ""
        drawing.texts.append(("name", (start + end) / 2, y + 10.5, name))


def _draw_sectors(drawing: Drawing, plane: Facts) -> None:
    sectors = sorted(set(plane["sectors"]))
    shown, spans = sectors[:MOST_SECTORS], _spans(plane)
    slots = list(dict.fromkeys(plane["slots"]))
    for i, sector in enumerate(shown):
        x, y = STRIP_START + i % SECTORS_TO_A_LINE * PITCH, drawing.height + i // SECTORS_TO_A_LINE * LINE
        drawing.box("sector", x, y, SECTOR_BYTES)
        if i and shown[i - 1] != sector - 1:
            drawing.paths.setdefault("jump", []).append(f"M{x - 2} {y - 1}v{BOX + 2}")
        for lane, slot in enumerate(slots):
            offset = slot - sector * SECTOR_BYTES
            for start, end, kind in spans if -plane["slot_bytes"] < offset < SECTOR_BYTES else ():
                start, end = max(offset + start, 0), min(offset + end, SECTOR_BYTES)
                if start < end:
                    drawing.box(
                        ("even", "odd")[lane % 2] if kind == "used" else kind, x + start, y, end - start
                    )
    drawing.height += max(1, -(-len(shown) // SECTORS_TO_A_LINE)) * LINE
    if len(shown) < len(sectors):
        more = f"and {units.counted(len(sectors) - len(shown), 'more sector')}"
        drawing.texts.append(("note", STRIP_START, drawing.height + 9, more))
        drawing.height += LINE
    elif not sectors:
        drawing.texts.append(("note", STRIP_START, drawing.height - LINE + 10.5, "not touched"))
    drawing.height += 3


def _caption(picture: Facts) -> str:
    planes = picture["planes"]
    sectors = len({sector for plane in planes for sector in plane["sectors"]})
    used = sum(len(set(plane["slots"])) * sum(c[1] for c in plane["cells"] if c[3]) for plane in planes)
    caption = units.counted(picture["plane_count"], "plane")
    caption += f", of which the {len(planes)} drawn have " if len(planes) < picture["plane_count"] else ", "
    caption += f"{units.counted(sectors, 'sector')} touched"
    if sectors:
        caption += f", {units.share(used / sectors / SECTOR_BYTES)} of their bytes used"
    return caption + _first_request(planes)


def _first_request(planes: list[Facts]) -> str:
    """Where a slot takes several accesses, each request touches its sectors again."""
    for plane in planes:
        if plane["slots"] and any(kind == "later" for _, _, kind in _spans(plane)):
            place, width = plane["first_access"]
            sectors = len({(slot + place) // SECTOR_BYTES for slot in plane["slots"]})
            needed = -(-len(set(plane["slots"])) * width // SECTOR_BYTES)
            return f". The first request, in full colour, touches {sectors} where {needed} would do"
    return ""


def drawn(picture: Facts, uses: str = "") -> Drawing:
    layout, record = picture["layout"], picture["record"]
    drawing = Drawing(layout, record, palette.layout_colour(layout), uses, _caption(picture))
    for plane in picture["planes"]:
        _draw_slot(drawing, plane, picture["fields"], max(one["slot_bytes"] for one in picture["planes"]))
        _draw_sectors(drawing, plane)
    return drawing


def _array_text(picture: Facts) -> str:
    return f"array '{picture['array']}'" if "array" in picture else "the first array"


def of_verdict(run: Run, verdict: Facts) -> list[Drawing]:
    """The array that it is about, as the baseline has it and then as the winner does, if that differs."""
    kernels = verdict.get("kernels", [])
    main = verdict.get("why", {}).get("kernel")
    names = [kernel.get("name") for kernel in sorted(kernels, key=lambda kernel: kernel["kernel"] != main)]
    winners = [run.variants[name] for name in names or [verdict.get("winner_name")] if name in run.variants]
    pairs = []
    for winner in winners:
        baseline = next(one for one in run.variants.values() if one.workload == winner.workload)
        pair = [run.pictures.get(one.text("picture")) for one in (baseline, winner)]
        if pair[0] and pair[1]:
            pairs.append((pair[0], pair[1], f" in {winner.text('kernel')}" if kernels else ""))
    if not pairs:
        return []
    before, after, where = min(pairs, key=lambda pair: pair[0]["planes"] == pair[1]["planes"])
    drawings = [drawn(before, f"{_array_text(before)}{where}, as it is")]
    # A winner whose lanes cooperate touches the same bytes, so its picture would add nothing.
    is_new = after["layout"] != before["layout"] or _caption(after) != _caption(before)
    is_same_bytes = [_without_request(plane) for plane in before["planes"]] == after["planes"]
    if is_new and not is_same_bytes:
        drawings.append(drawn(after, f"{_array_text(after)}{where}, as the winner has it"))
    return drawings


def _without_request(plane: Facts) -> Facts:
    return {key: value for key, value in plane.items() if key != "first_access"}


def drawings(run: Run) -> list[Drawing]:
    own = (variant for variant in run.variants.values() if not variant.is_rival)
    users = grouped(own, lambda variant: variant.text("picture"))
    found = []
    for key, picture in run.pictures.items():
        workloads = list(dict.fromkeys(variant.workload for variant in users.get(key, [])))
        uses = ", ".join(workloads[:MOST_USES])
        if len(workloads) > MOST_USES:
            uses += f" and {len(workloads) - MOST_USES} more"
        found.append(drawn(picture, f"{_array_text(picture)} of {uses}"))
    return found
