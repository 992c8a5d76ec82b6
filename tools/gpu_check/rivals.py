"""The speed targets, each as a ratio within one run of the rivals suite.

The ratios are those of tuned kernels. A padded layout's target is scaled by its useful over its stored bytes.
"""

from collections.abc import Callable, Iterator

from .findings import Finding, all_at_least, judged
from .reference import reference_run
from .results import Case, Result, by_workload
from .runner import Runner

LEVEL = 0.99
PLAINEST_RECORD = "f32[4]"
WIDEST_RECORD = "splat"  # 59 floats


def against_rivals(cases: list[Case], is_wanted: Callable[[Case], bool]) -> dict[str, float]:
    """Ours over the fastest rival with the same workload and layouts, for the rivals that are wanted."""

    def job(case: Case) -> tuple[object, ...]:
        return case.facts["workload"], case.facts["layout"], case.facts.get("to")

    ratios = {}
    for ours in (case for case in cases if not case.is_rival and not case.is_plain):
        rates = [case.rate for case in cases if case.is_rival and job(case) == job(ours) and is_wanted(case)]
        if rates:
            ratios[ours.name] = ours.rate / max(rates)
    return ratios


def judge_rivals(result: Result) -> Iterator[Finding]:
    def of(kernel: str) -> list[Case]:
        return [case for case in result.cases if case.facts["kernel"] == kernel]

    def ours(kernel: str) -> list[Case]:
        return [case for case in of(kernel) if not case.is_rival and not case.is_plain]

    invalid = [case.name for case in result.cases if case.facts["invalid"]]
    yield judged("no case is above the datasheet peak", not invalid, ", ".join(invalid) or "none is")

    memcpy = [case.rate for case in of("copy") if case.facts.get("rival") == "memcpy"]
    best = max(ours("copy"), key=lambda case: case.rate)
    yield all_at_least("best copy / cudaMemcpy", {best.name: best.rate / max(memcpy)} if memcpy else {}, 0.98)

    for kernel in ("copy", "triad", "read"):
        ratios = against_rivals(of(kernel), lambda rival: bool(rival.facts["record"] == PLAINEST_RECORD))
        yield all_at_least(f"{kernel} / best rival", ratios, LEVEL)

    reads = {
        case.name: case.stored_rate / max(other.stored_rate for other in layouts)
        for layouts in by_workload(ours("read")).values()
        for case in layouts
        if len(layouts) > 1
    }
    yield all_at_least("read in each layout / the best", reads, 0.95)

    measured = result.context.get("ceilings", {}).get("copy", {}).get("bytes_per_second", 0)
    ceiling = max([measured, *(case.rate for case in of("copy") if not case.facts["invalid"])])
    for kernel, limit in (("copy", 0.95), ("convert", 0.9)):
        shares = {case.name: case.stored_rate / ceiling for case in ours(kernel)}
        yield all_at_least(f"{kernel} in each layout / ceiling", shares, limit)

    yield all_at_least("convert / geam", against_rivals(of("convert"), lambda _: True), LEVEL)
    yield all_at_least("gather / Thrust", against_rivals(of("gather"), lambda _: True), LEVEL)
    widest = against_rivals(of("gather"), lambda rival: bool(rival.facts["record"] == WIDEST_RECORD))
    yield all_at_least("gather of 59 floats / Thrust", widest, 2)


def check_rivals(runner: Runner) -> Iterator[Finding]:
    result = reference_run(runner, "rivals").result
    yield judged("the rivals suite", not result.problem, result.problem or f"{len(result.cases)} variants")
    for entry in result.context.get("skipped", []):
        yield Finding("a rival", "skipped", f"{entry['name']}: {entry['reason']}")
    yield from judge_rivals(result)
