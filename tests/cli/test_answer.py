"""What `run` and `predict` print: a short answer, and a next command that works when it is pasted."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

SWEEP = ["--record", "beam-particle", "--fields", "x,y", "--kernel", "read", "--layout", "stacked", "soa"]
HINTS = ["--record", "pose", "--layout", "soa", "--load", "none", "g", "cs", "--store", "none", "cg", "cs"]


@pytest.fixture(autouse=True)
def plotter_on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")


def on_terminal(command, *arguments, columns, **variables):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", "COLUMNS": str(columns), **variables}
    words = [command.binary, *map(str, arguments)]
    printed = b""
    with subprocess.Popen(words, cwd=command.folder, env=env, stdout=theirs) as process:
        os.close(theirs)
        try:
            while chunk := os.read(ours, 65536):
                printed += chunk
        except OSError:  # how a terminal says that its other end is closed
            pass
    os.close(ours)
    assert process.returncode == 0
    return printed.decode()


def paste_last_line(command, printed):
    *_, purpose, line = printed.splitlines()
    assert purpose.startswith("Next, ")
    done = subprocess.run(
        ["bash", "-c", line], cwd=command.folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, line + done.stderr
    return done.stdout


def test_the_default_suite_is_short_and_verbose_prints_all(layoutbench):
    short = layoutbench("predict", "-o", "out.json").stdout
    result = layoutbench.result("out.json")
    whole = layoutbench("predict", "--verbose").stdout
    assert len(short.splitlines()) <= 140 and "\x1b" not in short + whole
    assert all(f"\n{row['workload']}" in short for row in result["benchmarks"])
    assert all(re.search(rf" {re.escape(row['label'])}[ ,\n]", whole) for row in result["benchmarks"])
    assert all(verdict["reason"] in whole for verdict in result["verdicts"])
    assert max(result["verdicts"], key=lambda verdict: verdict["speedup"])["summary"] in short
    assert any(row["layout"] == "aosoa:float4:32" for row in result["benchmarks"])
    assert any((row["layout"], row.get("to")) == ("right", "left") for row in result["benchmarks"])
    paste_last_line(layoutbench, short)
    assert "namespace" in (layoutbench.folder / "winner_layout.hpp").read_text()


def test_a_terminal_gets_colour_and_lines_that_fit(layoutbench):
    coloured = on_terminal(layoutbench, "predict", columns=80)
    lines = re.sub(r"\x1b\[[\d;]*m", "", coloured).splitlines()
    assert "\x1b[32m" in coloured and len(lines) <= 140
    assert max(map(len, lines[:-1])) <= 80  # a command is never broken
    for variables in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
        assert "\x1b" not in on_terminal(layoutbench, "predict", *SWEEP, columns=80, **variables)


def test_rows_with_one_time_are_folded(layoutbench):
    def times(*flags):
        return re.findall(r"[\d.]+ [um]s ", layoutbench("predict", *HINTS, *flags).stdout)

    assert len(times()) == len(set(times())) < 9 <= len(times("--verbose"))


def test_a_long_list_of_fields_loses_its_middle(layoutbench):
    layoutbench.write("cell.h", "struct Link { int id; float w; }; struct Cell { Link link[26]; };")
    flags = ["--header", "cell.h", "--struct", "Cell", "--fields", "link.id", "--kernel", "read"]
    printed = layoutbench("predict", *flags, "--layout", "auto").stdout
    assert ",...," in printed and max(map(len, printed.split())) < 120


@pytest.mark.parametrize(
    "flags",
    [
        SWEEP,
        [*SWEEP, "-o", "it's $(here).json"],
        [*SWEEP, "--output=-x.json"],
        [*SWEEP, "--lean", "-o", "base.json"],
        ["--record", "f32x4", "--layout", "soa", "aosoa:float4", "--access", "direct"],
        ["--record", "pose", "--layout", "soa"],
        ["--suite", "two.toml", "-o", "out.json"],
    ],
)
def test_the_next_command_works_and_replaces_no_file(layoutbench, flags):
    workload = """[[workload]]\nname = "{}"
        array = [{{ name = "a", record = "beam-particle", shape = "16Mi", layout = ["stacked", "soa"] }}]
        kernel = [{{ name = "k", use = [{{ array = "a", fields = "{}" }}] }}]\n"""
    layoutbench.write("two.toml", workload.format("-it's $HOME", "x") + workload.format("other", "x,y"))
    precious = [
        layoutbench.write(name, "precious") for name in ("result.json", "new.json", "winner_layout.hpp")
    ]
    paste_last_line(layoutbench, layoutbench("predict", *flags).stdout)
    assert [(layoutbench.folder / name).read_text() for name in precious] == ["precious"] * 3


def test_an_interrupted_run_ends_with_the_command_that_finishes_it(on_cpu):
    flags = ["--record", "f32", "--shape", 300, "--kernel", "read", "copy", "--access", "plain"]
    trouble = {"STAND_IN_TROUBLE": "interrupt", "STAND_IN_VICTIM": "copy/f32/300"}
    paste_last_line(on_cpu, on_cpu("run", *flags, "-o", "a.json", status=130, env=trouble).stdout)
    assert on_cpu.result("a.json")["context"]["complete"]


def test_report_draws_the_page_and_keeps_standard_output_clean(layoutbench):
    done = layoutbench("predict", *SWEEP, "--report", "my page", "--benchmark_format=json")
    assert done.stdout.rstrip().endswith("}") and "my page/report.html" in done.stderr
    assert layoutbench.result("my page/result.json")["verdicts"]
    assert "emit &#39;my page/result.json&#39;" in (layoutbench.folder / "my page/report.html").read_text()
    refused = layoutbench("predict", "--like", "my page/result.json", "--report", "my page", status=2)
    assert "would replace" in refused.stderr


def test_report_is_refused_before_the_work_and_a_failure_to_draw_keeps_the_result(layoutbench):
    layoutbench.write("taken", "a file")
    assert layoutbench("predict", *SWEEP, "--report", "taken", status=2).stdout == ""
    (layoutbench.folder / "page/bandwidth.png").mkdir(parents=True)
    done = layoutbench("predict", *SWEEP, "--report", "page", status=2)
    assert "the result is kept" in done.stderr and layoutbench.result("page/result.json")["verdicts"]


@pytest.mark.parametrize(
    ("flags", "array"),
    [
        (["--kernel", "gather", "--layout", "soa", "stacked"], 0),
        (["--kernel", "scatter", "--layout", "soa", "stacked"], 1),
        (["--kernel", "convert", "--shape", "4096x4096", "--layout", "right", "left", "--to", "left"], 1),
    ],
)
def test_the_picture_shows_the_array_that_the_verdict_is_about(layoutbench, flags, array):
    result = layoutbench.predict("--record", "f32x4", *flags)
    for row in result["benchmarks"]:
        assert result["pictures"][row["picture"]]["array"] == row["arrays"][array]["name"]
