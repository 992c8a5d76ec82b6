"""Records too long for registers, which kernels go through in loops."""

import re

import pytest
from test_kernels import check

KV = "id:u32,k:f16[301],scale:f64,v:f16[250],flag:u8"
CELL = "struct Link { int to; float weight; short kind; };\nstruct Cell { char tag; Link link[100]; };"


def sweeps(*tables):
    return "shape = 37\nblock = 64\n" + "".join(
        "[[sweep]]\n" + "".join(f"{key.replace('_', '-')} = {value!r}\n" for key, value in table.items())
        for table in tables
    )


def test_each_kernel_passes_the_checker_and_touches_the_predicted_sectors(on_cpu):
    on_cpu.write("cell.h", CELL)
    one = {"record": KV, "records_per_thread": 1}
    cell = {"header": "cell.h", "struct": "Cell", "records_per_thread": 1}
    suite = sweeps(
        {**one, "kernel": "read write gather", "access": "across"},
        {**one, "kernel": "update", "layout": "soa aosoa:float3 aosoa:float4:8", "access": "direct"},
        {**one, "kernel": "convert", "to": "caspar", "access": "plain"},
        {**one, "kernel": "gather", "neighbours": 3, "layout": "fields", "access": "across"},
        {**one, "record": "f32x300", "kernel": "scatter-add", "fields": "v[1:290]", "access": "across"},
        {**cell, "kernel": "triad", "layout": "stacked groups:link.to,link.kind", "access": "direct"},
        {"record": "f16x600", "shape": 70, "layout": "soa", "access": "wide", "records_per_thread": 2},
    )
    rows = check(on_cpu, suite, 12)
    assert all(row["access"] == row["pins"]["access"] for row in rows)


def test_a_digest_of_a_long_record_makes_a_short_one(on_cpu):
    suite = """
        [[workload]]
        name = "attention"
        access = "across direct"
        records-per-thread = 1
        block = 64
        array = [
          { name = "keys", record = "f32x300", shape = 20 },
          { name = "score", record = "f32", shape = 35 },
        ]
        [[workload.kernel]]
        name = "score"
        use = [{ array = "keys", index = "random", neighbours = 2 }, { array = "score", mode = "update" }]
    """
    check(on_cpu, suite, 2)


@pytest.mark.parametrize("layout", ["stacked", "soa", "aosoa:float4"])
def test_the_kernel_of_4096_scalars_is_short_and_keeps_to_registers(layoutbench, layout):
    flags = ["--record", "k:f16[2048],v:f16[2048]", "--layout", layout, "--dump", "dump"]
    (row,) = layoutbench.predict(*flags)["benchmarks"]
    assert (row["access"] == "across") == (layout == "stacked")
    assert row["predicted_load_sectors"] * 32 == row["useful_bytes"] / 2
    (ptx,) = (path.read_text() for path in (layoutbench.folder / "dump").glob("*.ptx"))
    assert len(re.findall(r"ld\.global", ptx)) < 100 and ".local" not in ptx
