"""The programs of examples/programs check their own results."""

import subprocess

import pytest


@pytest.fixture
def examples(root):
    return root / "examples" / "programs"


def profile(layoutbench, *words):
    assert "PASSED" in layoutbench("profile", "-o", "r.json", *words).stdout
    return {row["kernel"]: row for row in layoutbench.result("r.json")["benchmarks"] if row["baseline"]}


def test_host_threads_and_what_another_layout_would_gain(layoutbench, examples):
    rows = profile(layoutbench, examples / "bodies.cu", "--layout", "auto", "--", 32768)
    assert {name: row["launches"] for name, row in rows.items()} == {"drift": 12, "count_escaped": 3}
    assert rows["drift"]["predicted_load_sectors"] == 2 * 32768
    finding = rows["drift"]["findings"][0]
    assert (finding["kind"], finding["array"]) == ("uncoalesced", "swarm.bodies")
    assert layoutbench.result("r.json")["verdicts"]


def test_thrust_and_cub(layoutbench, examples):
    names = " ".join(profile(layoutbench, examples / "sorting.cu"))
    assert "DeviceRadixSort" in names
    assert "DeviceScanKernel" in names


def test_cooperative_groups_on_a_grid_that_fills_the_card(layoutbench, examples):
    assert profile(layoutbench, examples / "normalise.cu")["normalise"]["grid"] == [132 * 8, 1, 1]


def test_a_cmake_project_and_the_same_files_built_by_profile(layoutbench, examples):
    settings = ["-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared", "-DCMAKE_CUDA_FLAGS=-lineinfo"]
    for command in (["-S", examples / "heat", "-B", "build", *settings], ["--build", "build"]):
        subprocess.run(["cmake", *command], cwd=layoutbench.folder, check=True, capture_output=True)
    for words in (["--", "build/heat"], sorted((examples / "heat").glob("*.cu"))):
        step = profile(layoutbench, *words)["step"]
        assert (step["launches"], step["predicted_store_sectors"]) == (2, 256 * 256)
        assert {array["name"] for array in step["profiled_arrays"]} == {"before", "after"}
        assert step["findings"][0]["file"].endswith("diffusion.cu")
