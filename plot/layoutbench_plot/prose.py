"""What the report says about a run in words: its cautions, its verdicts and its machine."""

import shlex
from dataclasses import dataclass

from . import next_steps, palette, units
from .figures.history import method_changes
from .results import Comparison, Facts, History, Run, grouped

MOST_FAILURES = 20
NOTABLE_GAIN = 1.5


def cautions(run: Run) -> list[str]:
    context, variants = run.context, run.variants.values()
    found = []
    if not context.get("complete", True):
        found.append(f"INCOMPLETE: {context.get('incomplete_reason', 'the run did not finish')}")
    failed = context.get("failed", [])
    found += [f"Failed: {one['name']}: {one['reason']}" for one in failed[:MOST_FAILURES]]
    if len(failed) > MOST_FAILURES:
        found.append(f"And {len(failed) - MOST_FAILURES:,} more failures.")
    if invalid := sum(variant.has("invalid") for variant in variants):
        found.append(
            f"INVALID: {units.counted(invalid, 'variant')} above the datasheet peak, not to be believed."
        )
    found += [
        "Missing: " + ": ".join(one[key] for key in ("what", "cause", "cure") if key in one)
        for one in context.get("missing", [])
    ]
    if throttles := context.get("clocks", {}).get("throttled_by"):
        found.append("The clock was throttled by: " + ", ".join(throttles))
    if shard := context.get("shard"):
        found.append(f"Only shard {shard['index']} of {shard['count']} of the sweep.")
    return found


def comparison_cautions(comparison: Comparison) -> list[str]:
    mismatches = comparison.facts.get("mismatches", [])
    found = [f"{'Allowed' if one['allowed'] else 'Cannot compare'}: {one['cause']}" for one in mismatches]
    return found + [f"Note: {note}" for note in comparison.facts.get("notes", [])]


def history_cautions(history: History) -> list[str]:
    runs = history.runs
    found = [f"INCOMPLETE: {run.origin.name}" for run in runs if not run.origin.is_complete]
    changed = "The method changed with {}: times before and after it may differ for that reason alone."
    return found + [changed.format(runs[i].origin.name) for i in method_changes(history)]


@dataclass
class Verdict:
    facts: Facts
    colour: str
    figure: str
    advice: str
    sentences: list[str]
    options: list[str]
    details: list[str]
    next_step: tuple[str, str]  # its purpose, and its command

    @property
    def is_gain(self) -> bool:
        return bool(self.facts["outcome"] != "keep")


def _needs(needs: list[Facts]) -> str:
    return ", ".join(
        f"{need['axis']} {need['value']}" + (f" in {need['kernel']}" if "kernel" in need else "")
        for need in needs
    )


def _gain(facts: Facts) -> list[str]:
    low, high = facts["speedup_low"], facts["speedup_high"]
    gain = f"{facts['speedup']:.2f} times as fast as {facts['baseline']} ({low:.2f} to {high:.2f})"
    sentences = [f"{gain}, in {units.memory(facts['memory_ratio'])}."]
    if passes := facts.get("payback_passes"):
        sentences.append(
            f"Converting is predicted to pay for itself after {passes:,.0f} pass{'es' * (passes > 1)}."
        )
    return sentences


def _sentences(facts: Facts) -> list[str]:
    """A verdict of release 0.1 lacks some fields, so its own summary is printed whole."""
    if (
        facts["outcome"] == "keep"
        or not {"why", "speedup", "speedup_low", "speedup_high", "memory_ratio"} <= facts.keys()
    ):
        return [facts[key] for key in ("summary", "reason") if key in facts]
    needs = [f"That is with {_needs(facts['needs'])}."] if facts.get("needs") else []
    return [" ".join(_gain(facts) + needs), facts.get("reason", "")]


def _change(option: Facts) -> str:
    if option["effort"] == "alignas":
        structs = option.get("added_alignas", {})
        return "Add " + " and ".join(f"alignas({size}) to {record}" for record, size in structs.items())
    what = "the access of" if option["effort"] == "access" else "the layout to"
    return f"Change {what} {option['label']}" + (
        f" ({_needs(option['needs'])})" if option.get("needs") else ""
    )


def _option(option: Facts) -> str:
    doubt = ", which is a loss" if option.get("speedup_high", 1) < 1 else ", which is no clear gain"
    return f"{_change(option)}: {option['speedup']:.2f} times as fast" + ("" if option["gain"] else doubt)


def _verdict(run: Run, facts: Facts) -> Verdict:
    is_gain = facts["outcome"] != "keep"
    details = []
    if ties := facts.get("ties"):
        details.append("ties with " + (", ".join(ties) if len(ties) <= 4 else f"{len(ties):,} others"))
    names = [facts.get("winner_name"), *(kernel.get("name") for kernel in facts.get("kernels", []))]
    winners = [run.variants[name] for name in names if name in run.variants]
    if len(winners) == 1 and not facts.get("warnings"):
        details += [flag.replace("_", "-") for flag in ("invalid", "race") if winners[0].has(flag)]
    advice = f"{'Use' if is_gain else 'Keep'} {facts['winner']}"
    if merges := [" and ".join(arrays) for arrays in facts.get("merges", {}).values()]:
        advice = f"Merge {'; likewise '.join(merges)}, and use {facts['winner']}"
    for option in facts.get("options", []):
        if option["effort"] == "alignas" and option["label"] == facts["winner"]:
            advice = _change(option)
        elif option["effort"] == "access" and option["label"] == facts["winner"]:
            advice = f"Keep {facts['winner']}, and change its access"
    return Verdict(
        facts,
        palette.layout_colour(*(layout for winner in winners for layout in winner.layouts)),
        units.factor(facts.get("speedup")) if is_gain else "keep",
        "No advice" if facts.get("why", {}).get("cause") == "pointers" else advice,
        _sentences(facts),
        [_option(option) for option in facts.get("options", []) if is_gain],
        details,
        next_steps.after_verdict(run, facts),
    )


def verdicts(run: Run) -> list[Verdict]:
    """As the terminal has them: applications, then the largest gain of each cause, then the other gains."""
    by_gain = sorted(run.verdicts, key=lambda facts: (facts["outcome"] == "keep", -facts.get("speedup", 1)))
    gains = (facts for facts in by_gain if facts.get("speedup", 1) >= NOTABLE_GAIN)
    lessons = [alike[0] for alike in grouped(gains, lambda one: one.get("why", {}).get("cause")).values()]
    ordered = sorted(by_gain, key=lambda facts: ("kernels" not in facts, facts not in lessons))
    return [_verdict(run, facts) for facts in ordered]


def machine(run: Run) -> list[tuple[str, str]]:
    context = run.context
    found = [("GPU", run.origin.gpu), ("Source", run.origin.source)]
    for key in ("architecture", "multiprocessors", "driver", "toolkit"):
        if key in context:
            found.append((key.capitalize(), str(context[key])))
    if "l2_bytes" in context:
        found.append(("L2", units.binary_size(context["l2_bytes"])))
    clocks = {"boost_mhz": "boost", "sm_mhz_min": "lowest", "sm_mhz_max": "highest", "memory_mhz": "memory"}
    known = context.get("clocks", {})
    if spelled := [f"{name} {known[key]:,.0f} MHz" for key, name in clocks.items() if key in known]:
        found.append(("Clocks", ", ".join(spelled)))
    if "peak_bytes_per_second" in context:
        found.append(("Datasheet peak", f"{units.amount(context['peak_bytes_per_second'] / 1e9)} GB/s"))
    for kind, ceiling in context.get("ceilings", {}).items():
        if "bytes_per_second" in ceiling:
            rate = f"{units.amount(ceiling['bytes_per_second'] / 1e9)} GB/s, {run.origin.source}"
            found.append(
                (f"{kind.capitalize()} ceiling", rate + (f", by {ceiling['by']}" if "by" in ceiling else ""))
            )
    for key in (
        "timer",
        "method",
        "repetitions",
        "seed",
        "filter",
        "date",
        "host_name",
        "layoutbench_version",
    ):
        if key in context:
            found.append((key.replace("_", " ").capitalize(), str(context[key])))
    return found


def commands(run: Run) -> list[str]:
    """The command as it was typed, and one that needs nothing but the result file."""
    typed = run.context.get("command", [])
    return [shlex.join(typed)] * bool(typed) + [next_steps.repeated(run, "-o", next_steps.again_file(run))]
