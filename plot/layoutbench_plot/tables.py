"""The report's tables, which the page and the Markdown share, and the CSV files."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass

from . import units
from .figures.history import trends
from .figures.signs import colour
from .results import Comparison, History, Run, Variant, grouped
from .schema import COUNTERS

MOST_ROWS = 5000  # on the page and in Markdown; the CSV has all
AXES = "kernel record shape fields layout to index iterate cache load store access application"
NUMBERS = "records useful_bytes stored_bytes working_set_bytes stride registers spill_bytes"
NUMBERS += " records_per_thread block_threads predicted_time"
FLAGS = ("baseline", "cache_assisted", "invalid", "race")
Value = str | float | None


@dataclass
class Column:
    heading: str
    spell: Callable[[float | None], str] | None = None  # for numbers

    def shown(self, value: Value) -> str:
        return self.spell(value) if self.spell and not isinstance(value, str) else str(value)


@dataclass
class Row:
    values: list[Value]
    colour: str = ""
    is_alarming: bool = False


@dataclass
class Table:
    title: str
    columns: list[Column]
    rows: list[Row]
    csv_name: str
    swatch_column: int = 1
    left_out: int = 0

    def __post_init__(self) -> None:
        self.left_out = max(0, len(self.rows) - MOST_ROWS)
        del self.rows[MOST_ROWS:]


def _share(run: Run, variant: Variant) -> float | None:
    ceiling = run.ceiling(variant)
    return variant.bandwidth / ceiling if ceiling else variant.number("ceiling_share")


def _notes(run: Run, variant: Variant) -> str:
    original = run.original(variant)
    same = original.label if original else variant.text("same_code_as")
    notes = {
        "INVALID": variant.has("invalid"),
        variant.standing: bool(variant.standing),
        "baseline": variant.has("baseline"),
        "rival, not a layout": variant.is_rival,
        f"same code as {same}": bool(same),
        "cache-assisted": variant.has("cache_assisted"),
        "race": variant.has("race"),
        "the pinned access does not apply": variant.choices.get("access")
        not in (None, variant.text("access")),
    }
    return ", ".join(note for note, applies in notes.items() if applies)


def variant_table(run: Run) -> Table:
    source, is_measured = run.origin.source, not run.origin.is_predicted
    columns: list[tuple[bool, Column, Callable[[Variant], Value]]] = [
        (True, Column("Workload"), lambda v: v.workload),
        (True, Column("Variant"), lambda v: v.label),
        (True, Column("Notes"), lambda v: _notes(run, v)),
        (True, Column("Access"), lambda v: v.text("access", units.ABSENT)),
        (True, Column(f"GB/s, {source}", units.amount), lambda v: v.bandwidth),
        (True, Column(f"Of {source} ceiling", units.share), lambda v: _share(run, v)),
        (True, Column(f"Time, {source}", units.duration), lambda v: v.time),
        (is_measured, Column("Spread", lambda x: units.share(x, 1)), lambda v: v.spread),
        (is_measured, Column("Time, PREDICTED", units.duration), lambda v: v.number("predicted_time")),
        (True, Column("Useful bytes", units.size), lambda v: v.useful_bytes),
        (True, Column("DRAM bytes, PREDICTED", units.size), lambda v: v.dram_bytes("predicted_")),
        (is_measured, Column("DRAM bytes, measured", units.size), lambda v: v.dram_bytes()),
        (True, Column("Sector bytes, PREDICTED", units.size), lambda v: v.sector_bytes("predicted_")),
        (is_measured, Column("Sector bytes, measured", units.size), lambda v: v.sector_bytes()),
        (not is_measured, Column("Bound by"), lambda v: v.text("predicted_bound", units.ABSENT)),
    ]
    kept = [(column, value) for is_kept, column, value in columns if is_kept]
    rows = [Row([value(v) for _, value in kept], colour(v), v.has("invalid")) for v in run.variants.values()]
    return Table(run.origin.caption, [column for column, _ in kept], rows, "results.csv")


def array_table(run: Run) -> Table:
    columns = [Column("Kernel"), Column("Array"), Column("Memory")]
    columns += [Column(heading, units.binary_size) for heading in ("Read", "Written")]
    counts = ("Requests, traced", "Sectors or wavefronts, traced", "Needed")
    columns += [Column(heading, lambda count: f"{count:,}") for heading in counts]
    keys = ("name", "space", "read_bytes", "written_bytes", "requests", "sectors", "ideal_sectors")
    rows = [
        Row([kernel.text("kernel"), *(array[key] for key in keys)])
        for kernel in run.profiles
        for array in kernel.facts["profiled_arrays"]
    ]
    return Table(f"Arrays, per launch: {run.origin.caption}", columns, rows, "the result file")


def what_if_table(run: Run) -> Table:
    columns = [Column("Kernel"), Column("Layout"), Column("Time per launch, PREDICTED", units.duration)]
    columns += [Column("Speed-up, PREDICTED", units.factor)]
    columns += [Column(f"{what} bytes, PREDICTED", units.binary_size) for what in ("Sector", "DRAM")]
    alternatives = grouped(run.what_ifs, lambda variant: variant.workload)
    rows = []
    for kernel in run.profiles:
        for one in [kernel, *alternatives.get(kernel.workload, [])]:
            time = one.facts.get("predicted_time") or one.time
            speedup = (kernel.facts.get("predicted_time") or kernel.time) / time
            traffic = [one.sector_bytes("predicted_"), one.dram_bytes("predicted_")]
            rows.append(Row([kernel.text("kernel"), one.label, time, speedup, *traffic]))
    return Table(f"Layouts tried: {run.origin.caption}", columns, rows, "results.csv")


def comparison_table(comparison: Comparison) -> Table:
    source = comparison.origin.source
    columns = [Column("Case"), Column("Outcome")]
    columns += [Column(f"{when}, {source}", units.duration) for when in ("Before", "After")]
    columns += [Column(heading, units.change) for heading in ("Change", "Lower bound", "Upper bound")]
    keys = ("name", "outcome", "base_time", "new_time", "ratio", "low", "high")
    rows = [
        Row([*map(case.get, keys), "; ".join(case.get("reasons", []))], "", case["outcome"] == "regression")
        for case in comparison.cases
    ]
    return Table(comparison.origin.caption, [*columns, Column("What changed")], rows, "comparison.csv")


def history_table(history: History) -> Table:
    columns = [Column("Workload"), Column("Variant"), Column("Runs", lambda count: f"{count}")]
    columns += [Column(f"{when} time, {history.origin.source}", units.duration) for when in ("First", "Last")]
    rows = []
    for trend in trends(history):
        last, runs = trend.last, sum(variant is not None for variant in trend.variants)
        values: list[Value] = [last.workload, last.label, runs, trend.first.time, last.time]
        note = "INVALID" if last.has("invalid") else "" if trend.variants[-1] else "not in the last run"
        rows.append(Row([*values, trend.ratio, note], colour(last), last.has("invalid")))
    columns += [Column("Change", units.change), Column("Notes")]
    return Table(history.origin.caption, columns, rows, "results.csv")


def _defused(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, and in many locales `;` starts a cell."""
    if isinstance(value, bool):
        return str(value).lower()
    return re.sub(r'(^|;)(?=[\s"]*[-=+@])', r"\1'", value) if isinstance(value, str) else value


def _csv(rows: list[dict[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0] if rows else ["file", "gpu", "source"])
    writer.writerows(map(_defused, row.values()) for row in rows)
    return text.getvalue()


def results_csv(runs: list[Run]) -> str:
    predicted = {variant for run in runs for variant in run.what_ifs}  # even beside a measured kernel
    copied = [*AXES.split(), *NUMBERS.split(), *COUNTERS, *(f"predicted_{key}" for key in COUNTERS)]
    return _csv(
        [
            {
                "file": run.origin.name,
                "gpu": run.origin.gpu,
                "source": "PREDICTED" if variant in predicted else run.origin.source,
                "complete": run.origin.is_complete,
                "date": run.context.get("date"),
                "name": variant.name,
                "workload": variant.workload,
                "label": variant.label,
                "standing": variant.standing,
                "time_ns": variant.time,
                "spread": variant.spread,
                "repetitions": len(variant.times),
                "gb_per_second": variant.bandwidth,
                "ceiling": run.ceiling_name(variant.text("ceiling")) if run.ceiling(variant) else None,
                "ceiling_gb_per_second": run.ceiling(variant),
                "ceiling_share": _share(run, variant),
                "rival": variant.is_rival,
                **{flag: variant.has(flag) for flag in FLAGS},
                **{key: variant.facts.get(key) for key in ["same_code_as", *copied, "predicted_bound"]},
            }
            for run in runs
            for variant in [*run.variants.values(), *run.profiles, *run.what_ifs]
        ]
    )


def comparison_csv(comparisons: list[Comparison]) -> str:
    return _csv(
        [
            {
                "file": comparison.origin.name,
                "gpu": comparison.origin.gpu,
                "source": comparison.origin.source,
                **{key: case.get(key) for key in ("name", "outcome", "ratio", "low", "high")},
                **{f"{key}_ns": case.get(key) for key in ("base_time", "new_time")},
                "reasons": "; ".join(case.get("reasons", [])),
            }
            for comparison in comparisons
            for case in comparison.cases
        ]
    )
