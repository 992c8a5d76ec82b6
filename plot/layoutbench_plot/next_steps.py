"""The commands that a report offers to paste."""

import os
import shlex

from .results import Facts, Run

HEADER = "winner_layout.hpp"


def _command(*words: str) -> str:
    """`--report` says how its own program was called, which in a build folder is not on PATH."""
    return shlex.join([os.environ.get("LAYOUTBENCH_COMMAND") or "layoutbench", *words])


def _flag(name: str, value: str) -> list[str]:
    return [f"{name}={value}"] if value.startswith("-") else [name, value]


def repeated(run: Run, *flags: str) -> str:
    verb = "profile" if "profile" in run.context else "predict" if run.origin.is_predicted else "run"
    return _command(verb, "--like", run.path, *flags)


def again_file(run: Run) -> str:
    return "again2.json" if run.path.endswith("again.json") else "again.json"


def gate(run: Run) -> tuple[str, str]:
    """A purpose, and its command."""
    later = again_file(run)
    both = f"{repeated(run, '-o', later)} && {_command('compare', run.path, later)}"
    return "to see whether a later commit is slower", both


def after_verdict(run: Run, verdict: Facts) -> tuple[str, str]:
    if verdict.get("why", {}).get("cause") == "pointers":
        return "to see what the kernel itself touches", _command("profile", "--help")
    if verdict["outcome"] == "keep":
        return gate(run)
    winner = run.variants.get(verdict.get("winner_name", ""))
    # `--workload` takes an application whole, so one of its kernels goes by its case.
    is_kernel = winner and "application" in winner.facts
    choice = (
        _flag("--case", verdict["winner_name"]) if is_kernel else _flag("--workload", verdict["workload"])
    )
    return "for the winner as a header", _command("emit", run.path, *choice, "-o", HEADER)


def after_findings(run: Run) -> tuple[str, str]:
    if not any(kernel.facts["findings"] for kernel in run.profiles):
        return gate(run)
    return "to see what other layouts would gain", repeated(run, "--layout", "auto")


def after_what_if(run: Run, verdict: Facts) -> tuple[str, str]:
    is_at_scale = not verdict.get("changes") and "at_scale" in verdict
    changes = (verdict["at_scale"] if is_at_scale else verdict).get("changes", [])
    if not changes:
        return gate(run)
    if all(change["kind"] in ("pad", "stage") for change in changes):  # edits of the kernel, with no header
        return "once you have made the change, to see what it gains", gate(run)[1]
    choice = [] if verdict is run.verdicts[0] else _flag("--workload", verdict["workload"])
    choice += ["--at-scale"] * is_at_scale
    return "for the new layout as a header", _command("emit", run.path, *choice, "-o", HEADER)
