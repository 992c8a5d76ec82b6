"""The verdicts of `profile --layout`, which speak of changes to the user's own code."""

from dataclasses import dataclass

from . import next_steps, profiles, units
from .pictures import Drawing
from .results import Facts, Run

LEAST_SACRIFICE = 0.005


@dataclass
class WhatIf:
    facts: Facts
    figure: str
    advice: str
    changes: list[str]  # listed only if there are several
    sentences: list[str]
    alternatives: list[str]
    kernels: list[Facts]  # those that the advice changes, or that would do better alone
    drawing: Drawing | None
    next_step: tuple[str, str]


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _changes(facts: Facts) -> list[str]:
    return [change.get("text", change["kind"]) for change in facts.get("changes", [])]


def _option(option: Facts) -> str:
    doubt = ", which is a loss" if option.get("speedup_high", 1) < 1 else ", which is no clear gain"
    return f"{'; '.join(_changes(option))}: {option['speedup']:.2f} times as fast" + doubt * (
        not option["gain"]
    )


def _gain(facts: Facts) -> list[str]:
    if not {"speedup", "speedup_low", "speedup_high", "memory_ratio"} <= facts.keys():
        return []
    gain = f"{facts['speedup']:.2f} times as fast as the code as compiled"
    interval = f"{facts['speedup_low']:.2f} to {facts['speedup_high']:.2f}"
    return [f"Predicted to be {gain} ({interval}), in {units.memory(facts['memory_ratio'])}."]


def _drawing(run: Run, facts: Facts) -> Drawing | None:
    """The most wasteful access to an array that the advice changes, in the kernel that gains most."""
    changes = facts.get("changes") or facts.get("at_scale", {}).get("changes", [])
    arrays = {array for change in changes for array in change["arrays"]}
    main = facts.get("why", {}).get("kernel", facts["workload"])
    for kernel in sorted(run.profiles, key=lambda kernel: kernel.text("kernel") != main):
        lines = [line for line in kernel.facts["lines"] if line["array"] in arrays]
        if lines and ("kernels" in facts or kernel.workload == facts["workload"]):
            return profiles.worst_request(lines)
    return None


def _what_if(run: Run, facts: Facts) -> WhatIf:
    changes, is_gain = _changes(facts), facts["outcome"] != "keep"
    if not is_gain:
        advice = "Keep what you have" + " at this size" * ("at_scale" in facts)
    else:
        advice = _sentence(changes[0]) if len(changes) == 1 else f"Make these {len(changes)} changes"
    alternatives = [
        f"{'With less work,' if is_gain else 'You could'} {_option(option)}."
        for option in facts.get("options", [])
        if option["label"] != facts["winner"]
    ]
    if "at_scale" in facts:
        alternatives.append(f"In launches large enough to fill the GPU, {_option(facts['at_scale'])}.")
    listed = [
        f"{_sentence(text)} ({change['speedup']:.2f} times as fast as without it)"
        for text, change in zip(changes, facts.get("changes", []), strict=True)
    ]
    doubt = ["The model cannot tell any other layout to be faster."]
    return WhatIf(
        facts,
        units.factor(facts.get("speedup")) if is_gain else "keep",
        advice,
        listed if len(listed) > 1 else [],
        [*(_gain(facts) if is_gain else doubt), facts.get("reason", "")],
        alternatives,
        [
            kernel
            for kernel in facts.get("kernels", [])
            if kernel.get("speedup", 1) != 1 or kernel.get("gives_up", 0) >= LEAST_SACRIFICE
        ],
        _drawing(run, facts),
        next_steps.after_what_if(run, facts),
    )


def verdicts(run: Run) -> list[WhatIf]:
    """That of the whole program first; then each kernel that would gain alone."""
    alone = [facts for facts in run.verdicts[1:] if facts["outcome"] != "keep" or "at_scale" in facts]
    return [_what_if(run, facts) for facts in run.verdicts[:1] + alone]
