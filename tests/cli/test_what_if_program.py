"""The what-if on whole programs, proved by doing what it says."""

import shutil

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH")

PROMISED = ("predicted_load_sectors", "predicted_store_sectors", "predicted_shared_wavefronts")

# One kernel wants the fields apart, and another wants them together.
TUG = """\
#include <cstdlib>
struct alignas(16) Node { float4 a, b; };
__global__ void sweep(Node* to, const Node* from) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  to[i].a.x = from[i].a.x + 1;
}
__global__ void visit(float* out, const Node* nodes, unsigned n) {
  const unsigned i = blockIdx.x * 256 + threadIdx.x;
  const Node node = nodes[i * 2654435761u % n];
  out[i] = node.a.x + node.a.y + node.a.z + node.a.w + node.b.x + node.b.y + node.b.z + node.b.w;
}
int main(int, char** argv) {
  const unsigned n = 1 << 18;
  Node* buffers[2];
  float* out;
  for (Node*& buffer : buffers) cudaMalloc(&buffer, n * sizeof(Node));
  cudaMalloc(&out, n * sizeof(float));
  for (int k = 0; k < atoi(argv[1]); ++k) sweep<<<n / 256, 256>>>(buffers[k % 2], buffers[1 - k % 2]);
  for (int k = 0; k < atoi(argv[2]); ++k) visit<<<n / 256, 256>>>(out, buffers[0], n);
}
"""


def test_every_kernel_rewritten_as_advised_has_the_promised_counts(layoutbench, root):
    folder = root / "examples/what-if"
    layoutbench("profile", folder / "before.cu", "--layout", "auto", "-o", "before.json")
    layoutbench("profile", folder / "after.cu", "-o", "after.json")
    before = layoutbench.result("before.json")
    promises = {row["name"]: row for row in before["benchmarks"]}
    rewritten = {row["kernel"]: row for row in layoutbench.result("after.json")["benchmarks"]}
    source = (folder / "after.cu").read_text()
    program, *alone = before["verdicts"]
    assert program["workload"] == "program" and len(alone) == len(rewritten) == 10
    for verdict in alone:
        advised = verdict["options"][-1]  # the winner, or the alignas that a kept kernel is still told to add
        [change] = advised["changes"]
        assert change["text"] in verdict["summary"]
        assert "// " + change["text"].split(", into one struct")[0] in source
        for count in PROMISED:
            assert rewritten[verdict["workload"]][count] == pytest.approx(
                promises[advised["name"]][count], rel=0.05
            )
    total = sum(row["real_time"] for row in promises.values() if row["baseline"])
    assert total / sum(row["real_time"] for row in rewritten.values()) == pytest.approx(
        program["speedup"], rel=0.05
    )

    header = layoutbench("emit", "before.json").stdout
    assert (
        "namespace bodies {" in header
        and "namespace pos_vel {" in header
        and "namespace weight" not in header
    )
    assert "namespace features_layout {" in layoutbench("emit", "before.json", "--workload", "norms").stdout


def test_a_change_that_hurts_another_kernel_counts_against_it(layoutbench):
    layoutbench.write("tug.cu", TUG)

    def verdicts(sweeps, visits, *flags):
        layoutbench("profile", "--layout", "auto", "tug.cu", "-o", "r.json", *flags, "--", sweeps, visits)
        program, sweep, visit = layoutbench.result("r.json")["verdicts"]
        assert (sweep["outcome"], visit["outcome"]) == ("gain", "keep")
        return program, {share["kernel"]: share for share in program["kernels"]}

    program, shares = verdicts(4, 1, "--suite-out", "tug.toml")
    assert [change["arrays"] for change in program["changes"]] == [["to"]], "the double buffers are one array"
    assert (
        shares["sweep"]["speedup"] > 1.5
        and shares["visit"]["speedup"] < 0.95 < 1.05 < 1 + shares["visit"]["gives_up"]
    )
    rows = {row["name"]: row for row in layoutbench.result("r.json")["benchmarks"]}
    before = sum(share["weight"] * rows["profile/" + name]["real_time"] for name, share in shares.items())
    after = sum(share["weight"] * rows[share["name"]]["real_time"] for share in shares.values())
    assert program["speedup"] == pytest.approx(before / after, rel=1e-3)
    assert {row["weight"] for row in layoutbench.predict("--suite", "tug.toml")["benchmarks"]} == {4, 1}

    program, shares = verdicts(2, 60)
    assert program["outcome"] == "keep" and shares["sweep"]["gives_up"] > 0.5

    # After one sweep the buffers have not swapped, so the one that is never visited may change alone.
    program, shares = verdicts(1, 30)
    assert [change["arrays"] for change in program["changes"]] == [["from"]]
    assert shares["visit"]["speedup"] == pytest.approx(1)
