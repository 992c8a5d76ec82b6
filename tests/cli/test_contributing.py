"""The files that contributors' tools read."""

import json
import shutil
import subprocess

import pytest


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflow_passes_its_linter(root):
    subprocess.run(["actionlint", root / ".github/workflows/ci.yml"], check=True)


def test_the_presets_set_options_that_exist(root, build, tmp_path):
    subprocess.run(["cmake", "-S", root, "--preset", "headers", "-B", tmp_path], check=True)
    cache = (build / "CMakeCache.txt").read_text()
    for preset in json.loads((root / "CMakePresets.json").read_text())["configurePresets"]:
        assert not [name for name in preset["cacheVariables"] if f"\n{name}:" not in cache]
