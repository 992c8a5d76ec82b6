"""Headers that version 0.1 emitted, and code written against them, keep working."""

import shutil
import subprocess

import pytest

WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]


@pytest.fixture(params=["as released", "emitted again"])
def folder(request, layoutbench, root, tmp_path):
    shutil.copytree(root / "tests" / "fixtures" / "emitted-0.1", tmp_path, dirs_exist_ok=True)
    for command in (tmp_path / "commands.txt").read_text().splitlines():
        if request.param == "emitted again" and command.startswith("emit"):
            layoutbench(*command.split())
    return tmp_path


def test_a_released_program_prints_the_same(folder, root):
    nvcc = shutil.which("nvcc") or pytest.skip("nvcc is not on the PATH")
    includes = [f"-I{root}/kernels/include", "-isystem", folder / nvcc / ".." / ".." / "include"]
    includes[-1] = includes[-1].resolve()
    subprocess.run(["g++", "-std=c++17", *WARNINGS, *includes, "host.cpp"], cwd=folder, check=True)
    assert subprocess.check_output(["./a.out"], cwd=folder, text=True) == (folder / "host.txt").read_text()


def test_released_kernels_compile_with_no_warning(folder, root):
    nvcc = shutil.which("nvcc") or pytest.skip("nvcc is not on the PATH")
    flags = ["-std=c++17", "-arch=sm_90", "-Werror", "all-warnings", f"-I{root}/kernels/include"]
    done = subprocess.run([nvcc, *flags, "-c", "kernels.cu"], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


DERIVED = """
#include "body.hpp"
#include "rows.hpp"
#include "tiles.hpp"
using tiles::u64;
template <class Base>
struct Raw : Base {
  using Base::Base;
  template <class... Index>
  void print(unsigned plane, u64 slot_bytes, Index... at) const {
    const typename Base::Slot found = this->slot(at...);
    printf("%lu %lu ", this->address(plane, slot_bytes, found), this->base_[plane]);
    printf("%lu %lu ", this->extent_[0], this->bytes_);
  }
};
struct Tiles : Raw<tiles::View> {
  Tiles() : Raw(nullptr, 7, 5) { printf("%lu ", stride_[0]), print(2, 4, 6, 3); }
};
struct Rows : Raw<my::rows::KernelView> {
  Rows() : Raw(nullptr, 3, 50) { printf("%lu %lu ", pitch_[1], slot(2, 9).row), print(1, 8, 2, 9); }
};
int main() { Tiles(), Rows(), Raw<Body_layout::View>(nullptr, 99).print(2, 16, 77); }
"""


def test_a_derived_class_keeps_the_protected_members(folder, root):
    nvcc = shutil.which("nvcc") or pytest.skip("nvcc is not on the PATH")
    (folder / "derived.cpp").write_text(DERIVED)
    includes = [f"-I{root}/kernels/include", "-isystem", (folder / nvcc / ".." / ".." / "include").resolve()]
    subprocess.run(["g++", "-std=c++17", *WARNINGS, *includes, "derived.cpp"], cwd=folder, check=True)
    as_released = "24 660 512 7 704 512 2 1864 768 3 2304 4944 256 99 6656 "
    assert subprocess.check_output(["./a.out"], cwd=folder, text=True) == as_released


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_host_code_compiles_under_nvcc_with_no_warning(layoutbench, root, level):
    nvcc = shutil.which("nvcc") or pytest.skip("nvcc is not on the PATH")
    for name, record in (("small", "x:f32,flag:u8"), ("large", "id:u32,k:u16[601]")):
        layoutbench(
            "emit", "--record", record, "--layout", "fields", "--namespace", name, "-o", f"{name}.hpp"
        )
    source = """#include "large.hpp"
        #include "small.hpp"
        void copy(small::View a, large::View b) { a.store(1, a.load(0)), b.store(1, b.load(0)); }"""
    flags = ["-std=c++17", f"-I{root}/kernels/include", "-Xcompiler", f"{level},-Wall,-Wextra", "-c"]
    command = [nvcc, *flags, layoutbench.write("host.cu", source)]
    done = subprocess.run(command, cwd=layoutbench.folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
