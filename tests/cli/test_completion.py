"""What the command offers to complete, and what Tab then does in a real bash and zsh."""

import os
import pty
import select
import shlex
import shutil
import signal

import pytest


def offered(layoutbench, line):
    words = shlex.split(line) + [""] * (line == "" or line.endswith(" "))
    return [row.split("\t")[0] for row in layoutbench("__complete", *words).stdout.splitlines()]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pr", ["predict", "profile"]),
        ("help em", ["emit"]),
        ("--ver", ["--version"]),
        ("compare --allow-other-g", ["--allow-other-gpu"]),
        ("--seed 2 --repe", ["--repetitions"]),
        ("predict --gpu h1", ["h100", "h100-pcie"]),
        ("PREDICT --GPU=h2", ["--GPU=h200"]),
        ("predict --gpu ./", [":files"]),
        ("run --layout soa casp", ["caspar"]),
        ("run --layout soa@le", ["soa@left"]),
        ("run --load g+l2-1", ["g+l2-128"]),
        ("run --index ev", ["every:"]),
        ("run --counters ", ["on", "sectors", "off"]),
        ("run --kernel gat", ["gather"]),
        ("run --kernel mine", [":files"]),
        ("run --suite part", ["particles"]),
        ("run --header ", [":files"]),
        ("run --dump ", [":folders"]),
        ("run -I ", [":folders"]),
        ("run --seed ", []),
        ("profile --kernel co", []),
        ("profile --exact ", [":files"]),
        ("profile -- ./app --gpu ", [":files"]),
        ("compare --drift 1% base.json ", [":files"]),
        ("explain po", ["pose", "point"]),
        ("completion ", ["bash", "zsh"]),
        ("nonsense --g", []),
    ],
)
def test_what_is_offered(layoutbench, line, expected):
    assert offered(layoutbench, line) == expected


def test_the_offered_choices_of_an_axis_are_accepted(layoutbench):
    for flag, more in (("--cache", []), ("--iterate", []), ("--stencil", ["--kernel", "stencil"])):
        choices = offered(layoutbench, f"predict {flag} ")
        assert len(choices) > 1
        sweep = ["--record", "d3q19", "--shape", "32x32x32", *more, flag, *choices]
        layoutbench("predict", *sweep, "--benchmark_list_tests")


def test_an_unknown_shell_is_refused(layoutbench):
    assert "bash, zsh" in layoutbench("completion", "fish", status=2).stderr


def words_after_tab(shell, setup, lines, layoutbench):
    """Types each line and Tab, then has the shell print the line's words."""
    pid, terminal = pty.fork()
    if pid == 0:
        os.chdir(layoutbench.folder)
        path = f"{layoutbench.binary.parent}:{os.environ['PATH']}"
        os.execvpe(shell[0], shell, {"PATH": path, "HOME": str(layoutbench.folder), "TERM": "dumb"})

    def enter(keys):
        os.write(terminal, f"{keys}; echo fini''shed\n".encode())
        seen = b""
        while b"finished" not in seen:
            assert select.select([terminal], [], [], 60)[0], seen
            seen += os.read(terminal, 4096)

    try:
        enter(f"bindkey -e; {setup}")
        for line in lines:
            enter(f"layoutbench {line}\tX\x01printf '%s|' \x05 >> typed; echo >> typed")
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        os.close(terminal)
    return (layoutbench.folder / "typed").read_text().splitlines()


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        ("bash --norc -i", "source <(layoutbench completion bash)"),
        ("zsh -f -i", "autoload compinit; compinit -uD; source <(layoutbench completion zsh)"),
        ("zsh -f -i", "fpath+=(ROOT/bench/completion); autoload compinit; compinit -uD"),
    ],
)
def test_tab_in_a_real_shell(root, layoutbench, shell, setup):
    if not shutil.which(shell.split()[0]):
        pytest.skip(f"{shell.split()[0]} is not installed")
    layoutbench.write("my base.json", "")
    (layoutbench.folder / "out").mkdir()
    layoutbench.write("outline", "")
    # An X is typed after the Tab, to show whether a space was added.
    cases = {
        "expl": "explain|X",
        "predict --layo": "predict|--layout|X",
        "predict --layout soa aosoa:pa": "predict|--layout|soa|aosoa:packed-float3|X",
        "predict --layout soa@colu": "predict|--layout|soa@column-major|X",
        "predict --gpu=gh": "predict|--gpu=gh200|X",
        "predict --index ev": "predict|--index|every:X",
        "predict --like=my": "predict|--like=my base.json|X",
        "predict --dump ou": "predict|--dump|out/X",
        "compare my": "compare|my base.json|X",
    }
    typed = words_after_tab(shell.split(), setup.replace("ROOT", shlex.quote(str(root))), cases, layoutbench)
    assert typed == [f"layoutbench|{words}|" for words in cases.values()]
