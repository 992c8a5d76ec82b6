"""The layoutbench-plot command."""

import argparse
import sys
from pathlib import Path

from . import __version__, units
from .reading import InputError, read_inputs
from .schema import printable

BAD_INPUT = 2
INTERRUPTED = 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="layoutbench-plot",
        description="Draw layoutbench's results as PNG and SVG, with a report in HTML, Markdown and CSV.",
    )
    parser.add_argument(
        "results",
        nargs="+",
        type=Path,
        metavar="RESULT",
        help="a file from `layoutbench run` or `predict` (several are drawn side by side), "
        "a file from `layoutbench compare --json`, or a folder of results, for its history",
    )
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="DIR", help="made if it is absent"
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    return parser


def _say(message: str) -> None:
    print(f"layoutbench-plot: {printable(message)}", file=sys.stderr)


def _plot(paths: list[Path], folder: Path) -> None:
    try:
        inputs = read_inputs(paths)
    except OSError as error:
        raise InputError(f"cannot read '{error.filename}': {error.strerror}: check the path") from error

    from .output import left_over, write_report  # matplotlib takes a second, so bad input is refused first

    try:
        written = write_report(inputs, folder)
        stale = left_over(folder, written)
    except OSError as error:
        raise InputError(
            f"cannot write '{error.filename2 or folder}': {error.strerror}: give -o a writable folder"
        ) from error
    for run in inputs.runs:
        if not run.origin.is_complete:
            _say(f"warning: '{run.origin.name}' is incomplete, and is marked so")
    if stale:
        _say(f"warning: left from an earlier report, and no part of this one: {', '.join(stale)}")
    figures = sum(name.endswith(".png") for name in written)
    drawn = f"{units.counted(figures, 'figure')} and " if figures else ""
    print(printable(f"Wrote {drawn}{folder / 'report.html'}"))


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_intermixed_args(arguments)
    try:
        _plot(options.results, options.output)
    except InputError as error:
        _say(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        _say("interrupted")
        return INTERRUPTED
    return 0
