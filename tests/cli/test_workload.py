"""Sweeps and workloads have one expansion: its names, its order, and the rows that a verdict starts from."""

import shlex

import numpy as np
import pytest

SCALE = """template <class View>
__device__ void kernel(View points, unsigned long long i) {
  auto p = points.load(i);
  p.x *= GAIN;
  points.store(i, p);
}
"""


def names(layoutbench, *flags):
    return layoutbench("predict", *flags, "--benchmark_list_tests").stdout.splitlines()


def asked_for(found):
    return [name for name in found if "/access:plain" not in name]


def suite(layoutbench, arrays, kernels, top=""):
    text = f"[[workload]]\nname = 'w'\n{top}\narray = [\n"
    text += "".join(f"{{ {array} }},\n" for array in arrays) + "]\nkernel = [\n"
    text += "".join(f"{{ {kernel} }},\n" for kernel in kernels) + "]\n"
    return "--suite", layoutbench.write("suite.toml", text)


def test_a_sweep_goes_axis_by_axis_and_a_workload_array_by_array(layoutbench):
    flags = "--shape 64 --kernel read --layout stacked soa --access direct staged --load none cs"
    tails = [name.removeprefix("read/pose/64/") for name in names(layoutbench, *flags.split())]
    assert tails[:3] == ["stacked/access:direct", "stacked/load:cs/access:direct", "stacked/access:staged"]
    array = "name = 'a', record = 'pose', shape = 64, layout = 'stacked soa'"
    kernel = "name = 'k', use = [{ array = 'a', load = 'none cs', index = 'random' }]"
    found = names(layoutbench, *suite(layoutbench, [array], [kernel], "access = 'direct staged'"))
    tails = [name.removeprefix("k/w/64/") for name in found]
    assert tails[:3] == ["stacked/access:direct", "stacked/load:cs/access:direct", "soa/access:direct"]


def test_a_label_holds_only_what_sets_a_variant_apart(layoutbench):
    rows = layoutbench.predict(*shlex.split("--record f64 --shape 64 --load cs --store none wt --block 128"))
    labels = [row["label"] for row in rows["benchmarks"]]
    assert labels == ["stacked access:plain", "stacked", "stacked store:wt"]


def test_an_array_sized_in_bytes_becomes_the_grid_that_its_layouts_need(layoutbench):
    array = "name = 'a', record = 'f32', bytes = '1MiB', layout = ['stacked', 'tiled:8x8']"
    found = names(layoutbench, *suite(layoutbench, [array], ["name = 'k', use = [{ array = 'a' }]"]))
    assert asked_for(found) == ["k/w/1MiB:2d/stacked", "k/w/1MiB:2d/tiled:8x8"]


def test_proposals_stand_where_auto_does(layoutbench):
    array = "name = 'a', record = 'pose', shape = 4096, layout = ['auto', 'caspar']"
    in_workload = names(layoutbench, *suite(layoutbench, [array], ["name = 'k', use = [{ array = 'a' }]"]))
    in_sweep = names(layoutbench, "--shape", 4096, "--layout", "auto", "caspar")
    for found, count in ((in_workload, 5), (in_sweep, 7)):
        layouts = [name.split("/")[3] for name in asked_for(found)]
        assert (layouts[0], layouts[-1], len(layouts)) == ("stacked", "caspar", count)


@pytest.mark.parametrize("ending", ["cu", "cuh"])
def test_your_own_kernel_and_a_built_in_can_be_weighted(layoutbench, ending):
    (layoutbench.folder / "app").mkdir()
    layoutbench.write(f"app/scale.{ending}", SCALE)
    arrays = [f"name = '{name}', record = 'point', shape = '64x64', layout = 'stacked soa'" for name in "ab"]
    kernels = [
        f"name = 'scale', kernel = 'scale.{ending}', weight = 3, define = 'GAIN=2', "
        "use = [{ array = 'a', fields = ['x', 'y'], writes = 'x' }]",
        "name = 'blur', kernel = 'stencil', stencil = 'box', use = [{ array = 'a' }, { array = 'b' }]",
    ]
    suite(layoutbench, arrays, kernels, "access = 'direct'")
    (layoutbench.folder / "suite.toml").rename(layoutbench.folder / "app" / "suite.toml")
    result = layoutbench.predict("--suite", "app/suite.toml")
    rows = {row["name"]: row for row in result["benchmarks"]}
    scale = rows["scale/w/64x64/soa/access:direct"]
    assert (scale["weight"], scale["writes"], scale["useful_bytes"]) == (3, "x", 4096 * 12)

    alone = "--record point --shape 64x64 --layout soa --access direct --kernel stencil --stencil box"
    (same,) = layoutbench.predict(*alone.split())["benchmarks"]
    assert rows["blur/w/64x64/a=soa;b=soa/access:direct"]["real_time"] == same["real_time"]
    assert [kernel["kernel"] for kernel in result["verdicts"][0]["kernels"]] == ["scale", "blur"]


@pytest.mark.parametrize(
    ("kernel", "said"),
    [
        ("kernel = 'copy', use = [{ array = 'a' }]", "(in, out)"),
        ("kernel = 'copy', use = [{ array = 'a' }, { array = 'b', mode = 'read' }]", "mode write"),
        ("kernel = 'copy', use = [{ array = 'a', fields = 'x' }, { array = 'b' }]", "same record and fields"),
        ("kernel = 'gather', use = [{ array = 'a' }, { array = 'b', index = 'random' }]", "'b' in order"),
        ("kernel = 'stencil', count = 9, use = [{ array = 'a' }, { array = 'b' }]", "no count"),
        ("stencil = 'box', use = [{ array = 'a' }, { array = 'b' }]", 'kernel = "stencil"'),
        ("use = [{ array = 'a', writes = 'x' }, { array = 'b' }]", "for mode update"),
    ],
)
def test_a_kernel_that_does_not_fit_its_uses_is_refused(layoutbench, kernel, said):
    arrays = [f"name = '{name}', record = 'point', shape = 64" for name in "ab"]
    assert (
        said
        in layoutbench("predict", *suite(layoutbench, arrays, [f"name = 'k', {kernel}"]), status=2).stderr
    )


def test_only_arrays_that_kernels_link_are_crossed(layoutbench):
    arrays = [
        f"name = 'a{a}', record = 'f64', shape = 64, layout = 'stacked soa left right limbs'"
        for a in range(8)
    ]
    apart = [f"name = 'k{a}', use = [{{ array = 'a{a}' }}]" for a in range(8)]
    assert len(asked_for(names(layoutbench, *suite(layoutbench, arrays, apart)))) == 8 * 5
    chain = [f"name = 'k{a}', use = [{{ array = 'a{a}' }}, {{ array = 'a{a + 1}' }}]" for a in range(7)]
    message = layoutbench("predict", *suite(layoutbench, arrays, chain), status=2).stderr
    assert "'a0, a1, a2, a3, a4, a5, a6, a7', whose layouts have 390625 combinations" in message


@pytest.mark.parametrize(
    ("flags", "added"),
    [
        ("--record f32x8 --layout stacked soa", ["stacked", "stacked:16"]),
        ("--record f32x6 --layout stacked soa", ["stacked", "stacked:8"]),
        ("--record point --layout stacked soa", ["stacked", "stacked:16"]),
        ("--record pixel --load cs cg --records-per-thread 2", ["stacked", "stacked:4"]),
        ("--record f32x4 --layout left right", ["left", "stacked:16@left"]),
        ("--record f32x8 --layout stacked soa --access auto plain", ["stacked", "stacked:16"]),
        ("--record f32x8 --layout soa stacked", ["soa"]),
        ("--record pose --fields q --kernel scatter-add --layout stacked soa", ["stacked", "stacked:16"]),
        ("--record point --fields x --layout stacked soa", ["stacked"]),
        ("--record f64 --layout stacked soa", ["stacked"]),
        ("--record f32x8", []),
        ("--record f32x8 --access auto rivals", []),
        ("--record f32x8 --layout stacked soa --access direct staged", []),
    ],
)
def test_a_verdict_starts_from_plain_code_and_then_from_alignas(layoutbench, flags, added):
    found = names(layoutbench, "--shape", "8x8", *flags.split())
    plain = [name for name in found if "/access:plain" in name]
    assert found[: len(added)] == plain[: len(added)]
    assert [name.split("/")[3] for name in found[: len(added)]] == added
    assert not any("load:" in name or "records-per" in name for name in plain)
    assert len(plain) == len(added) or "plain" in flags
    assert len(set(found)) == len(found)


def test_every_kernel_of_a_workload_starts_from_plain_code_and_one_alignment(layoutbench):
    arrays = ["name = 'a', record = 'f32x4', shape = 64, layout = 'stacked soa'"]
    arrays += ["name = 'b', record = 'f32', shape = 64", "name = 'c', record = 'f32x4', shape = 64"]
    kernels = [f"name = 'k{array}', use = [{{ array = '{array}' }}]" for array in "abc"]
    assert [name for name in names(layoutbench, *suite(layoutbench, arrays, kernels)) if "plain" in name] == [
        "ka/w/64/stacked/access:plain",
        "ka/w/64/stacked:16/access:plain",
        "kb/w/64/stacked/access:plain",
        "kc/w/64/stacked/access:plain",
        "kc/w/64/stacked:16/access:plain",
    ]


def write_twins(layoutbench):
    for folder, length in (("old", 1), ("new", 5)):
        (layoutbench.folder / folder).mkdir()
        layoutbench.write(
            f"{folder}/p.h", f"#ifndef N\n#define N {length}\n#endif\nstruct P {{ float v[N]; }};"
        )
        layoutbench.write(f"{folder}/gain.h", f"#define GAIN {length}\n")
        layoutbench.write(f"{folder}/k.cu", '#include "gain.h"\n' + SCALE)


@pytest.mark.parametrize(
    ("second", "part"),
    [("header = 'new/p.h'", "header:new/p.h"), ("header = 'old/p.h'\ndefine = 'N=5'", "define:N=5")],
)
def test_structs_of_one_name_are_named_apart(layoutbench, second, part):
    write_twins(layoutbench)
    text = f"struct = 'P'\nshape = 64\n[[sweep]]\nheader = 'old/p.h'\n[[sweep]]\n{second}\n"
    text += "[[sweep]]\nheader = './new/../old/p.h'\n"
    result = layoutbench.predict("--suite", layoutbench.folder / layoutbench.write("s.toml", text))
    records = result["context"]["records"]
    found = [(row["name"], records[row["record"]]["size"]) for row in result["benchmarks"]]
    assert found == [("copy/P/64/stacked", 4), (f"copy/P/64/stacked/{part}", 20)]


def test_kernels_and_data_of_one_name_are_named_apart(layoutbench):
    write_twins(layoutbench)
    found = names(layoutbench, *shlex.split("--record point --shape 64 --kernel old/k.cu new/k.cu"))
    assert found == ["k.cu/point/64/stacked", "k.cu/point/64/stacked/kernel:new/k.cu"]
    np.save(layoutbench.folder / "x.npy", np.ones(64))
    text = "record = 'point'\nshape = 64\nkernel = 'old/k.cu'\n[[sweep]]\n[[sweep]]\ndata = 'x=x.npy'\n"
    found = names(layoutbench, "--suite", layoutbench.write("s.toml", text))
    assert found == ["k.cu/point/64/stacked", "k.cu/point/64/stacked/data:x=x.npy"]


def test_different_variants_that_no_name_tells_apart_are_refused(layoutbench):
    flags = "--record m:f32,M:f64,z:f32 --shape 64 --layout groups:m+z groups:M+z"
    assert "two different variants" in layoutbench("predict", *flags.split(), status=2).stderr
    array, kernel = "name = 'a', record = 'pose', shape = 64", "name = 'copy', use = [{ array = 'a' }]"
    text = f"[[sweep]]\nshape = 64\n[[workload]]\nname = 'pose'\narray = [{{ {array} }}]\n"
    text += f"kernel = [{{ {kernel} }}]"
    assert (
        "both be named"
        in layoutbench("predict", "--suite", layoutbench.write("s.toml", text), status=2).stderr
    )


def test_an_identity_follows_the_contents_and_not_the_folder(layoutbench):
    def identity(*flags):
        (row,) = layoutbench.predict("--record", "point", "--shape", 64, *flags)["benchmarks"]
        return row["identity"]

    write_twins(layoutbench)
    old = identity("--kernel", "old/k.cu")
    assert identity("--kernel", "new/k.cu") != old
    layoutbench.write("new/gain.h", "#define GAIN 1\r\n")
    assert identity("--kernel", layoutbench.folder / "new/k.cu") == old

    found = []
    for indices in (np.arange(9), np.arange(9, dtype=">u2"), np.arange(9)[::-1]):
        np.save(layoutbench.folder / "i.npy", indices)
        found.append(identity("--index", "i.npy"))
    assert found[0] == found[1] != found[2]


@pytest.mark.parametrize("output", ["old/k.cu", "old/gain.h", "x.npy"])
def test_no_file_that_a_workload_reads_can_be_its_output(layoutbench, output):
    write_twins(layoutbench)
    np.save(layoutbench.folder / "x.npy", np.ones(64))
    before = (layoutbench.folder / output).read_bytes()
    kernel = "name = 'k', kernel = 'old/k.cu', data = 'x=x.npy', use = [{ array = 'a' }]"
    flags = suite(layoutbench, ["name = 'a', record = 'point', shape = 64"], [kernel])
    assert output in layoutbench("predict", *flags, "-o", output, status=2).stderr
    assert (layoutbench.folder / output).read_bytes() == before


def test_a_shared_index_is_loaded_once(layoutbench):
    def predicted(second):
        arrays = [f"name = '{name}', record = 'f32', shape = '1Mi'" for name in ("pos", "vel")]
        kernel = f"name = 'k', use = [{{ array = 'pos', index = 'random' }}, {{ array = 'vel', {second} }}]"
        (row,) = layoutbench.predict(*suite(layoutbench, arrays, [kernel]))["benchmarks"]
        return row["useful_bytes"] / 2**20, row["predicted_load_requests"] / 2**15

    assert predicted("index = 'random'") == (16, 4)
    assert predicted("same-index-as = 'pos'") == (12, 3)


def test_kernels_of_every_body_run_in_one_workload(on_cpu):
    on_cpu.write("scale.cu", SCALE.replace("GAIN", "2"))
    arrays = ["name = 'a', record = 'point', shape = '9x11', layout = 'stacked soa@left'"]
    arrays += ["name = 'b', record = 'point', shape = '9x11', layout = 'caspar'"]
    arrays += ["name = 'c', record = 'point', shape = 150", "name = 'd', record = 'splat', shape = '9x11'"]
    kernels = [
        "name = 'own', kernel = 'scale.cu', use = [{ array = 'a', writes = 'x' }]",
        "name = 'blur', kernel = 'stencil', use = [{ array = 'a' }, { array = 'b' }]",
        "name = 'flat', kernel = 'copy', use = [{ array = 'a' }, { array = 'c' }]",
        "name = 'pick', kernel = 'gather', use = [{ array = 'a' }, { array = 'c' }]",
        "name = 'both', use = [{ array = 'a', index = 'random' }, "
        "{ array = 'd', same-index-as = 'a', mode = 'update', fields = 'sh[1:4]' }]",
    ]
    result = on_cpu.run(*suite(on_cpu, arrays, kernels, "access = 'direct'"), "--benchmark_repetitions=1")
    assert result["context"]["complete"]
    assert len({row["name"] for row in result["benchmarks"]}) == 10


@pytest.mark.parametrize(
    ("typed", "spelled", "scalars"),
    [
        ("sh[0:3]", "sh[0:3]", 3),
        ("sh[45:], opacity, SH[:1]", "opacity,sh[0],sh[45:48]", 5),
        ("sh[5],sh[6:48],sh[:5]", "sh", 48),
    ],
)
def test_fields_take_part_of_an_array(layoutbench, typed, spelled, scalars):
    (row,) = layoutbench.predict("--record", "splat", "--shape", 64, "--fields", typed)["benchmarks"]
    assert (row["fields"], row["useful_bytes"]) == (spelled, 2 * 64 * 4 * scalars)


def test_a_slice_can_have_a_plane_of_its_own(layoutbench):
    planes = layoutbench.explain("splat", "--shape", 8, "--layout", "groups:opacity+sh[2:5]")["planes"]
    assert [plane["slot_bytes"] for plane in planes] == [16, 12, 12, 16, 180]
    found = names(
        layoutbench, *shlex.split("--record f16[1024] --fields v[0:8] --kernel gather --layout auto")
    )
    assert any("/groups:v[0:8],v[8:1024]/" in name for name in found)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ("v[2:9]", "8 elements"),
        ("v[3:3]", "empty"),
        ("v[::2]", "step"),
        ("x[0]", "no array"),
        ("m[1]", "rows"),
    ],
)
def test_a_slice_that_names_nothing_certain_is_refused(layoutbench, fields, said):
    flags = ("--record", "x:f32,v:f32[8],m:f32[3][3]", "--fields", fields)
    assert said in layoutbench("predict", *flags, status=2).stderr
