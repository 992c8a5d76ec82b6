"""Lists of neighbours, and arrays that share an index and are merged."""

import subprocess

import numpy as np
import pytest
from test_kernels import check, sweeps

PAIRS = """
[[workload]]
name = "md"
{top}
array = [
  {{ name = "pos", record = "f32x3", shape = "{shape}", layout = "{layout}" }},
  {{ name = "force", record = "f32x3", shape = "{shape}" }},
  {{ name = "charge", record = "f32", shape = "{shape}", layout = "{layout}" }},
]
[[workload.kernel]]
name = "pairs"
use = [{{ array = "pos", {index} }}, {{ array = "charge", {shared} }}, {{ array = "force", mode = "write" }}]
"""
MOVE = '[[workload.kernel]]\nname = "move"\nweight = {weight}\nuse = [{uses}]\n'
UPDATE = '{ array = "pos", mode = "update" }'


def pairs(more="", **changes):
    usual = {"top": "", "shape": "16Mi", "layout": "auto", "index": 'index = "random", neighbours = 8'}
    return PAIRS.format(**(usual | {"shared": 'same-index-as = "pos"'} | changes)) + more


def predict(layoutbench, suite):
    return layoutbench.predict("--suite", layoutbench.write("suite.toml", suite))


def test_gathered_neighbours_pass_the_checker_and_touch_the_predicted_sectors(on_cpu):
    listed = np.random.default_rng(1).integers(0, 90, (150, 11))
    np.save(on_cpu.folder / "rows.npy", listed)
    np.save(on_cpu.folder / "columns.npy", np.asfortranarray(listed))
    np.save(on_cpu.folder / "flat.npy", listed.flatten())
    common = {"record": "a:f32x3,b:u16", "shape": "9x10", "layout": "soa@tiled:4x4"}
    suite = sweeps(
        {**common, "kernel": "gather read lookup", "index": ["rows.npy", "columns.npy"]},
        {**common, "kernel": "gather", "index": ["flat.npy", "clustered:3"], "neighbours": 11},
        {"record": "f32x8", "shape": 90, "kernel": "gather", "index": "rows.npy", "access": "staged shuffle"},
    )
    rows = {row["name"]: row for row in check(on_cpu, suite, 10)}
    by_row, by_column, flat = (
        next(row for name, row in rows.items() if name.startswith("gather/a") and index in name)
        for index in ("rows.npy", "columns.npy", "flat.npy")
    )
    assert by_row["records"] == 150 and by_row["useful_bytes"] == 150 * (11 * (14 + 4) + 14)
    assert by_row["arrays"][0]["neighbours"] == 11 and "/neighbours:11" in flat["name"]
    assert by_column["load_sectors"] < by_row["load_sectors"] == flat["load_sectors"]


def test_the_order_of_a_list_in_memory_does_not_change_its_locality(layoutbench):
    near = (np.arange(1 << 18)[:, None] + np.arange(8)) % (1 << 18)
    np.save(layoutbench.folder / "rows.npy", near)
    np.save(layoutbench.folder / "columns.npy", np.asfortranarray(near))
    flags = "--kernel gather --record f32x4 --shape 256Ki --access direct --index rows.npy columns.npy"
    for row in layoutbench.predict(*flags.split())["benchmarks"]:
        assert row["predicted_dram_read_bytes"] == pytest.approx((16 + 8 * 4) << 18, rel=0.01)


@pytest.mark.parametrize(
    ("shape", "flags", "words"),
    [
        ((8, 4), "--kernel scatter", "can only be read"),
        ((8, 4), "--neighbours 2", "has 4 neighbours"),
        ((9,), "--neighbours 2", "no whole rows"),
        ((2, 50), "", "transpose"),
        ((8, 4, 2), "", "flatten"),
        ((8,), "--neighbours 2000", "limit of 1024"),
    ],
)
def test_a_list_that_cannot_be_gathered_is_refused(layoutbench, shape, flags, words):
    np.save(layoutbench.folder / "list.npy", np.zeros(shape, int))
    done = layoutbench("predict", "--shape", 64, "--index", "list.npy", *flags.split(), status=2)
    assert words in done.stderr


def test_a_count_past_an_output_points_to_neighbours(layoutbench):
    suite = pairs(shape=1000, index='index = "random"').replace('"pairs"', '"pairs"\ncount = 8000')
    done = layoutbench("predict", "--suite", layoutbench.write("suite.toml", suite), status=2)
    assert "neighbours = 8" in done.stderr


def test_merging_wins_for_a_gather_and_emits_one_array(layoutbench, root):
    result = predict(layoutbench, pairs(MOVE.format(weight=1, uses=UPDATE)))
    verdict = result["verdicts"][0]
    assert verdict["merges"] == {"pos+charge": ["pos", "charge"]} and verdict["speedup"] > 1.5
    assert "Merge pos and charge" in verdict["summary"]
    layoutbench("emit", "predicted.json", "-o", "md.hpp")
    program = """#include "md.hpp"
        int main() {
          using md_layout::pos_charge::View;
          alignas(16) float data[8] = {};
          View(data, 2).store(1, {{1, 2, 3}, {4}});
          const md_layout::pos_charge::MoveView move(data, 2);
          return data[7] != 4 || move.get(move.fields().pos[2], 1) != 3;
        }"""
    source = layoutbench.write("use.cpp", program)
    subprocess.run(
        ["g++", "-std=c++17", f"-I{root}/kernels/include", source], cwd=layoutbench.folder, check=True
    )
    subprocess.run(["./a.out"], cwd=layoutbench.folder, check=True)


def test_merging_loses_where_it_hurts_a_heavier_kernel(layoutbench):
    result = predict(
        layoutbench, pairs(MOVE.format(weight=1000, uses='{ array = "charge", mode = "update" }'))
    )
    assert any("pos+charge=" in row["name"] for row in result["benchmarks"])
    assert "merges" not in result["verdicts"][0]


@pytest.mark.parametrize(
    "suite",
    [
        pairs(layout="stacked"),
        pairs(shared='index = "random"'),
        pairs(MOVE.format(weight=1, uses=UPDATE + ', { array = "charge", index = "random" }')),
        pairs(MOVE.format(weight=1, uses='{ array = "pos" }') + 'kernel = "update"'),
    ],
    ids=["not auto", "own index", "apart elsewhere", "a built-in"],
)
def test_arrays_that_do_not_always_go_together_are_not_merged(layoutbench, suite):
    listed = layoutbench("predict", "--suite", layoutbench.write("s.toml", suite), "--benchmark_list_tests")
    assert "pos+charge" not in listed.stdout


def test_merged_arrays_are_measured_beside_the_separate_ones(on_cpu):
    np.save(on_cpu.folder / "list.npy", np.random.default_rng(1).integers(0, 70, (70, 3)))
    both = '{ array = "charge" }, { array = "pos", mode = "update", writes = "v[0]" }'
    suite = pairs(
        MOVE.format(weight=1, uses=both),
        top='access = "direct"\nrecords-per-thread = 2\nblock = 32',
        shape=70,
        index='index = "list.npy"',
        shared='index = "list.npy"',
    )
    rows = check(on_cpu, suite.replace('"f32x3"', '"f32x1"', 1))
    assert {row["kernel"] for row in rows if row["arrays"][0].get("merges")} == {"pairs", "move"}
    assert {row["useful_bytes"] for row in rows if row["kernel"] == "pairs"} == {70 * (3 * 12 + 12)}
