"""The kernels are right: by the output check, and by compute-sanitizer.

All arrays share one allocation, so memcheck misses a read just past an array. The output check's guard bands
catch such a write.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from .findings import Failed, Finding, Skipped, judged
from .results import Result
from .runner import Run, Runner, suite, toolkit_program

CHECK_ONLY = ["--repetitions", "1", "--counters", "off"]
MEASURED_KERNELS = ["layoutbench_combine_", "layoutbench_digest_"]


def judge_outputs(claim: str, result: Result, *, needs_hopper: bool = False) -> Finding:
    """`needs_hopper` is for a suite that has nothing illegal on sm_90, and all that sm_90 added."""
    if result.problem:
        return Finding(claim, "fail", result.problem)
    if left_out := result.context.get("skipped"):
        first = f"{left_out[0]['name']}: {left_out[0]['reason']}"
        if needs_hopper and result.context["architecture"] < 90:
            return Finding(
                claim, "pass", f"{len(result.cases)} variants; {len(left_out)} need a newer GPU: {first}"
            )
        return Finding(
            claim, "skipped", f"{len(result.cases)} pass, but {len(left_out)} did not run: {first}"
        )
    return Finding(claim, "pass", f"{len(result.cases)} variants")


def check_outputs(runner: Runner) -> Iterator[Finding]:
    run = runner.measure("outputs", [*suite("outputs"), *CHECK_ONLY], 240)
    yield judge_outputs("every kernel, layout, method and hint", run.result, needs_hopper=True)


def check_huge(runner: Runner) -> Iterator[Finding]:
    run = runner.measure("huge", [*suite("huge"), *CHECK_ONLY])
    yield judge_outputs("ragged grids past 2^31 scalars", run.result)


def sanitizer_command(program: str, tool: str) -> list[str]:
    # Only the measured kernels: checking the checker too would take minutes.
    only = [word for kernel in MEASURED_KERNELS for word in ("--kernel-name", f"kns={kernel}")]
    return [program, "--tool", tool, "--error-exitcode", "9", *only]


def judge_sanitizer(tool: str, run: Run) -> Finding:
    claim = f"{tool} is clean"
    summary = re.search(r"^=+ ((?:ERROR|RACECHECK) SUMMARY: (\d+) .*)$", run.ended.output, re.MULTILINE)
    if summary is None:
        return Finding(claim, "fail", f"compute-sanitizer gave no summary; {run.ended.summary}")
    is_clean = int(summary[2]) == 0 and run.ended.status == 0 and not run.result.problem
    return judged(
        claim, is_clean, f"{summary[1]}; {run.result.problem or f'{len(run.result.cases)} variants'}"
    )


def check_sanitizer(tool: str, runner: Runner) -> Iterator[Finding]:
    under = sanitizer_command(toolkit_program("compute-sanitizer"), tool)
    flags = [*suite("sanitized"), *CHECK_ONLY]
    with suppress(Failed):  # a refusal leaves no result file
        runner.measure(tool, flags, under=under)
    if refusal := re.search(r"Device not supported", runner.log_of(tool)):
        raise Skipped(f"compute-sanitizer refuses this GPU, as it does in a sandbox: {refusal[0]}")
    yield judge_sanitizer(tool, runner.measure(tool, flags, under=under))
