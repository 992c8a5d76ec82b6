"""What a dumped kernel needs of an H200."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .sass import disassemble, load_rounds, path_of

# An H200's 132 multiprocessors each issue 4 warp instructions per cycle at 1.98 GHz. It reads 4.48 TB/s.
THREAD_INSTRUCTIONS_PER_SECOND = 132 * 4 * 32 * 1.98e9
DRAM_BYTES_PER_SECOND = 4.48e12
# A multiprocessor's limits on sm_90.
MOST_THREADS = 2048
MOST_BLOCKS = 32
REGISTERS = 65536
SHARED_BYTES = 228 * 1024
RESERVED_SHARED_BYTES = 1024  # per block


@dataclass
class Figures:
    name: str
    launch: str
    is_stencil: bool
    is_dense: bool
    is_plain: bool  # the untuned code that a verdict starts from, which no target covers
    instructions: float  # per thread
    estimated_instructions: float  # by the plan, which the model goes by
    per_16_bytes: float  # of useful traffic
    registers: int
    spill_bytes: int
    rounds: int
    kib_in_flight: float | None  # per multiprocessor; None if it loads nothing

    @property
    def issue_share(self) -> float:
        """Of the issue slots, when the useful bytes move at DRAM's speed."""
        return self.per_16_bytes / 16 * DRAM_BYTES_PER_SECOND / THREAD_INSTRUCTIONS_PER_SECOND


def resident_threads(block_threads: int, registers: int, shared_bytes: int) -> int:
    warps = REGISTERS // 4 // (32 * -(-registers // 8) * 8) * 4  # in eights, from four register files
    blocks = min(min(MOST_THREADS, 32 * warps) // block_threads, MOST_BLOCKS)
    return min(blocks, SHARED_BYTES // (shared_bytes + RESERVED_SHARED_BYTES)) * block_threads


def is_dense(row: dict[str, Any]) -> bool:
    """Whether it visits every field of records that leave no gaps, with no index array."""
    return row.get("stride", 1) == 1 and all(
        array["fields"] == "all" and array["index"].split(":")[0] in ("sequential", "wrap")
        for array in row["arrays"]
    )


def read_figures(source: Path, rows: dict[str, dict[str, Any]], nvdisasm: str) -> Figures:
    lines = source.read_text().splitlines()
    heading = dict(line[3:].split(": ", 1) for line in lines if line.startswith("// ") and ": " in line)
    row = rows[heading["variant"]]
    (kernel,) = disassemble(source.with_suffix(".cubin"), nvdisasm).values()
    threads, records = int(heading["block_threads"]), int(heading["records_per_thread"])

    whole_share = float(heading["whole_warps"])
    whole, rest = path_of(kernel), path_of(kernel, is_whole=False)
    rest_turns = records if "Path::one_by_one" in "".join(lines) else 1
    instructions = whole_share * len(whole) + (1 - whole_share) * len(rest) * rest_turns
    rounds = load_rounds(whole if whole_share >= 0.5 else rest)
    resident = resident_threads(threads, kernel.registers, int(heading["shared_bytes"]))
    return Figures(
        name=row["name"],
        launch=f"{heading['access']} {records}x{threads}",
        is_stencil=row["kernel"] == "stencil",
        is_dense=is_dense(row),
        is_plain=heading["access"] == "plain",
        instructions=instructions,
        estimated_instructions=float(heading["estimated_instructions"]),
        per_16_bytes=16 * instructions * threads * int(heading["blocks"]) / row["useful_bytes"],
        registers=kernel.registers,
        spill_bytes=kernel.spill_bytes,
        rounds=rounds,
        kib_in_flight=resident * int(heading["loaded_bytes"]) / rounds / 1024 if rounds else None,
    )


def measure(layoutbench: Path, flags: list[str], folder: Path, nvdisasm: str) -> list[Figures]:
    """The figures of each variant of a sweep, at the launch that the model chooses for an H200.

    The rows that a verdict adds to start from are untuned on purpose, and left out.
    """
    result = folder / "result.json"
    command = [layoutbench, "predict", "--gpu", "h200", *flags, "--dump", folder, "-o", result]
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    rows = {row["name"]: row for row in json.loads(result.read_text())["benchmarks"]}
    with ThreadPoolExecutor() as pool:  # nvdisasm takes most of a second to start
        read = pool.map(lambda source: read_figures(source, rows, nvdisasm), folder.glob("*.cu"))
        found = {figures.name: figures for figures in read}
    return [found[name] for name, row in rows.items() if "role" not in row]
