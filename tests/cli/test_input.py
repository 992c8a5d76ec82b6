"""What people type and save: ordinary spellings mean the same, and each mistake exits 2 with its cause."""

import io
import shlex

import numpy as np
import pytest


def rows(layoutbench, *flags):
    return layoutbench.predict(*flags)["benchmarks"]


@pytest.mark.parametrize(
    ("plain", "others"),
    [
        ("--record f32[7]", ["--record f32x7", "--record 'FLOAT [7]'", "--record=float32X7"]),
        (
            "--record a:u64,b:f16[2]",
            ["--record 'a: std::uint64_t, b: __half[2]'", "--record a:uint64_t, b:half2"],
        ),
        ("--record bvh-node", ["--record BVH_Node"]),
        (
            "--shape 1000000",
            ["--shape 1e6", "--shape 1_000_000", "--shape 1M", "--shape 0.001g", "--SHAPE 1.0E+6"],
        ),
        ("--shape 4096x4096", ["--shape '4096 X 4096'", "--shape 4Kix4ki", "--shape 4096,4096"]),
        ("--bytes 1GiB", ["--bytes '1 gib'", "--bytes 1024MiB", "--bytes 1073741824"]),
        (
            "--layout soa@order:1,0 left",
            ["--layout 'SOA @ Order: 1, 0' LEFT", "--layout soa@order:1, 0 --layout left"],
        ),
        ("--kernel scatter-add read", ["--kernel 'Scatter_Add  READ'"]),
        ("--fields q,t", ["--fields 't, Q'", "--fields all"]),
        ("--load g+no-allocate", ["--load 'NO_ALLOCATE + g'", "--load nc+no-allocate"]),
    ],
)
def test_ordinary_spellings_give_the_same_result(layoutbench, plain, others):
    expected = rows(layoutbench, *shlex.split(plain))
    for other in others:
        assert rows(layoutbench, *shlex.split(other)) == expected, other


def test_cutes_static_integers_mean_the_same(layoutbench):
    first, second = (
        layoutbench.explain("--layout", text, "--at", "3,1")
        for text in ("nested:(4,2):(1,16)", "nested:(_4, _2):(_1, _16)")
    )
    assert first["at"] == second["at"]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("predcit", ["'predcit'", "'predict'"]),
        ("predict --layuot soa", ["'--layuot'", "'--layout'"]),
        ("predict --layout stakced", ["'stakced'", "'stacked'"]),
        ("predict --layout aosoa:float5", ["'float5'", "did you mean"]),
        ("predict --layout left@soa", ["soa@left"]),
        ("predict --layout NZ", ["'NZ'", "zN"]),
        ("predict --layout order:0,0", ["'0,0'", "permutation"]),
        ("predict --layout nested:(2,(3,4)):(1,2)", ["nested differently"]),
        ("predict --layout nested:" + "(" * 17 + "2" + ")" * 17 + ":1", ["limit of 16"]),
        ("predict --layout stacked tiled:8x8 --shape 100", ["'tiled:8x8'", "rank"]),
        ("predict --layout aosoa:float:8@pitched:64 --shape 9x9", ["blocks of lanes"]),
        ("predict --layout strided:-1", ["'-1'", "negative"]),
        ("predict --layout strided:0", ["overlaps"]),
        ("predict --layout strided:1e18 --shape 1000", ["64 bits"]),
        ("predict --layout groups:q+tt", ["'tt'", "'t'"]),
        ("predict --record psoe", ["'psoe'", "'pose'"]),
        ("predict --record q:flaot[4]", ["'flaot'", "f32"]),
        ("predict --record a:f32,a:u8", ["'a'", "twice"]),
        ("predict --record f32[4097]", ["4096"]),
        ("predict --record a:u8[4000],b:u8[97]", ["4096"]),
        ("predict --record 'a;b:f32'", ["'a;b'", "identifier"]),
        ("predict --shape 0", ["'0'", "zero"]),
        ("predict --shape 4x-5", ["'-5'", "negative"]),
        ("predict --shape 1,000,000", ["1000000", "1x000x000"]),
        ("predict --shape 1.5", ["'1.5'", "whole"]),
        ("predict --shape 4294967296x4294967296", ["4294967296x4294967296", "64 bits"]),
        ("predict --shape 2x2x2x2x2x2x2x2x2", ["limit of 8"]),
        ("predict --shape 10 --bytes 1GiB", ["keep one"]),
        ("predict --shape 10 --capacity 5", ["capacity 5"]),
        ("predict --fields qq", ["'qq'", "'q'"]),
        ("predict --kernel update --load g", ["read-only"]),
        ("predict --kernel scatter-add --record pixel", ["atomic"]),
        ("predict --kernel write --index wrap:4", ["race"]),
        ("predict --load lu+g", ["'g+lu'"]),
        ("predict --load ca+cg", ["'ca+cg'"]),
        ("predict --store lu", ["'lu'", "wb"]),
        ("predict --kernel copy --to soa", ["convert"]),
        ("predict --block 100", ["'100'", "multiple of 32"]),
        ("predict --gpu h10", ["'h10'", "'h100'"]),
        ("predict --suite defualt", ["'defualt'", "'default'"]),
        ("predict --shard 0/2", ["from 1"]),
        ("predict -o /", ["folder"]),
        (
            "predict --shape "
            + " ".join(map(str, range(1, 400)))
            + " --capacity "
            + " ".join(map(str, range(400, 700))),
            ["100,000"],
        ),
        ("explain --shape 4x4 --at 4,0", ["'4,0'", "below 4"]),
        ("explain --shape 4x4 --at 1", ["rank 2"]),
    ],
    ids=lambda value: value[:50] if isinstance(value, str) else "",
)
def test_a_mistake_exits_2_and_names_its_cause(layoutbench, command, said):
    done = layoutbench(*shlex.split(command), status=2)
    assert done.stdout == ""
    for words in said:
        assert words in done.stderr


WORKLOAD = """[[workload]]
name = "w"
[[workload.array]]
name = "a"
record = "pose"
shape = 100
[[workload.kernel]]
name = "k"
use = [{ array = "a" }]
"""


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[[sweep]]\nlayuot = 'soa'", ["suite.toml:2", "'layuot'", "'layout'"]),
        ("[[sweep]]\n\nlayout = ['soa', 'sao']", ["suite.toml:3", "'layout'", "'sao'"]),
        ("[[sweep]]\nshape = [64, 64]", ["suite.toml:2", "64x64"]),
        ("[[sweep]]\nshape = true", ["suite.toml:2", "'shape'"]),
        ("[[sweep]\n", ["suite.toml:1", "TOML"]),
        ("format = 2\nnew-key = 1", ["format '2'", "upgrade"]),
        ("", ["empty"]),
        (WORKLOAD.replace('array = "a"', 'array = "b"'), ["suite.toml:9", "'array'", "'b'"]),
        (WORKLOAD.replace('array = "a"', 'array = "a", mode = "reed"'), ["suite.toml:9", "'mode'", "'read'"]),
        (WORKLOAD.replace('array = "a"', 'array = "a", fields = "x"'), ["suite.toml:9", "'fields'", "'x'"]),
        (WORKLOAD.replace('name = "k"', 'name = "k"\nweight = -1'), ["suite.toml:9", "'weight'"]),
        (WORKLOAD.replace('name = "k"', 'name = "k"\ncount = 101'), ["suite.toml:10", "101 accesses"]),
        (WORKLOAD.replace("shape = 100\n", ""), ["suite.toml:3", "'shape' is missing"]),
    ],
)
def test_a_mistake_in_a_suite_names_the_file_line_and_key(layoutbench, text, said):
    message = layoutbench("predict", "--suite", layoutbench.write("suite.toml", text), status=2).stderr
    for words in said:
        assert words in message


def test_a_suite_saved_on_windows_finds_the_files_beside_it(layoutbench):
    (layoutbench.folder / "my suites").mkdir()
    np.save(layoutbench.folder / "my suites" / "Some Edges.npy", np.arange(7))
    text = "\ufeff[[Sweep]]\r\nKernel = 'gather'\r\nindex = 'Some Edges.npy'\r\n"
    text += "shape = 1e3\r\nrecords_per_thread = 2\r\n"
    (row,) = rows(layoutbench, "--suite", layoutbench.write("my suites/s.toml", text))
    assert (row["records"], row["index"], row["records_per_thread"]) == (7, "Some Edges.npy", 2)
    assert rows(layoutbench, "--like", "predicted.json") == [row]


def test_flags_replace_a_suites_values(layoutbench):
    found = rows(layoutbench, "--suite", "lattice-boltzmann", "--bytes", "64MiB", "--layout", "soa")
    assert [row["name"] for row in found] == ["stencil/d3q19/64MiB:3d/soa/stencil:d3q19"]


def npy(array, version=(1, 0)):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def npz():
    stream = io.BytesIO()
    np.savez(stream, np.arange(4))
    return stream.getvalue()


def gather(layoutbench, content, status=0):
    (layoutbench.folder / "index.npy").write_bytes(content)
    return layoutbench(
        "predict",
        "--kernel",
        "gather",
        "--shape",
        120,
        "--index",
        "index.npy",
        "--benchmark_format=json",
        "-o",
        "out.json",
        status=status,
    )


def test_indices_may_be_any_integers_in_any_npy_version(layoutbench):
    values = np.random.default_rng(5).integers(0, 120, 1000)
    files = [npy(values.astype(order + kind + size)) for order in "<>" for kind in "iu" for size in "1248"]
    files += [
        npy(values, (2, 0)),
        npy(values, (3, 0)),
        npy(values[None, :]),
        npy(np.asfortranarray(values[:, None])),
    ]
    found = []
    for content in files:
        gather(layoutbench, content)
        found.append(layoutbench.result("out.json")["benchmarks"])
    assert found[0][0]["records"] == 1000
    assert all(other == found[0] for other in found)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (npy(np.array([3, 120])), "index 120 at position 1 is out of range"),
        (npy(np.array([2**63], dtype=np.uint64)), "out of range"),
        (npy(np.array([3, -1], dtype=np.int8)), "index -1 at position 1 is negative"),
        (npy(np.arange(9))[:-3], "cut off"),
        (npy(np.arange(9))[:40], "cut off"),
        (npy(np.arange(9.0)), "floats"),
        (npy(np.zeros((3, 3, 3), dtype=int)), "3x3x3"),
        (npy(np.zeros(0, dtype=int)), "empty"),
        (npy(np.zeros(3, dtype="i4,f4")), "structured"),
        (npz(), ".npz"),
        (b"1, 2, 3, 4, 5", "not a NumPy"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_index_file_exits_2_with_its_name_and_the_cause(layoutbench, content, said):
    message = gather(layoutbench, content, status=2).stderr
    assert "index.npy" in message
    assert said in message


def test_explain_shows_a_person_the_map_and_the_warp(layoutbench):
    text = layoutbench("explain", "point", "--layout", "aosoa:float3@strided:2", "--shape", 64).stdout
    assert "0 | a0 b0 c0  .  .  .  .  ." in text
    assert "no overlap; it leaves holes" in text
    assert "1 requests, touching 32 sectors" in text
    overlapping = layoutbench.explain("f32", "--layout", "strided:1,1", "--shape", "3x3")
    assert (overlapping["overlaps"], overlapping["holes"]) == (True, False)


@pytest.mark.parametrize(
    "command", ["run", "predict", "explain", "compare", "merge", "emit", "calibrate", "list", "doctor"]
)
def test_every_command_is_listed_and_has_an_example_in_its_help(layoutbench, command):
    assert f"\n  {command} " in layoutbench("--help").stdout
    assert f"layoutbench {command}" in layoutbench(command.upper(), "--help").stdout.split("Example")[1]
