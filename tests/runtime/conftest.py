import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(scope="session")
def nvcc(tmp_path_factory):
    """Builds with nvcc, and returns the output's path. A file is looked for among the test programs."""
    folder = tmp_path_factory.mktemp("built")
    compiler = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"

    def build(output, file, *flags):
        if not (folder / output).exists():
            subprocess.run([compiler, PROGRAMS / file, "-o", folder / output, *flags], check=True)
        return folder / output

    return build
