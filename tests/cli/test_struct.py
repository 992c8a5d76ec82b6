import json
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def explain(layoutbench, tmp_path):
    def run(text, struct, *flags, status=0):
        (tmp_path / "my types.h").write_bytes(text.encode())
        arguments = ["--header", "my types.h", "--struct", struct, *flags]
        if status != 0:
            return layoutbench(
                "explain", *arguments, "--layout", "stacked", "--shape", "1", status=status
            ).stderr
        result = layoutbench.predict(*arguments, "--layout", "stacked", "--shape", "1", "--kernel", "read")
        record = result["context"]["records"][struct]
        return record["size"], [
            f"{f['name']}:{f['type']}x{f['count']}@{f['offset']}" for f in record["fields"]
        ]

    return run


def test_reference_structs(layoutbench, shared):
    folder = shared / "inputs" / "structs"

    def check(case):
        if case.get("refuse") == "bit-field":  # which is now one field: a float, then a word of bits
            case = {key: case[key] for key in ("header", "struct", "flags")} | {"size": 8, "offsets": [0, 4]}
        record = ["--header", folder / case["header"], "--struct", case["struct"], *case["flags"]]
        where = ["--layout", "stacked", "--shape", "1", "--at", "0", "--json"]
        done = layoutbench("explain", *record, *where, status=2 if "refuse" in case else 0)
        if "refuse" in case:
            assert case["refuse"] in done.stderr
        else:
            explained = json.loads(done.stdout)
            assert (explained["bytes"], explained["at"][0]["offsets"]) == (case["size"], case["offsets"])

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(check, json.loads((folder / "expected.json").read_text())))


def test_cuda_and_library_types_in_a_file_from_windows(explain, tmp_path):
    (tmp_path / "in c").mkdir()
    (tmp_path / "in c" / "kind.h").write_text("enum class Kind : short { a };")
    text = """\ufeff#include <cuda_bf16.h>
        #include <cuda_fp8.h>
        #include <cuda/std/array>
        #include <complex>
        #include <kind.h>
        #ifdef __CUDACC__
        #define ALIGNED __align__(32)
        #endif
        class ALIGNED Mixed {
          char secret;
         public:
          static int shared;
          cuda::std::array<float3, N> corners;
          __half2 h; __nv_bfloat16 b; __nv_fp8_e4m3 e;
          std::complex<double> c;
          Kind kind; bool on; Mixed* next;
          __device__ float lane() const { return __shfl_sync(~0U, corners[0].x, threadIdx.x); }
        };""".replace("\n", "\r\n")
    fields = "secret:i8x1@0 corners:f32x6@4 h:f16x2@28 b:bf16x1@32 e:u8x1@34"
    fields += " c:f64x2@40 kind:i16x1@56 on:u8x1@58 next:u64x1@64"
    assert explain(text, "Mixed", "-I", "in c", "-DN=2") == (96, fields.split())


def test_bases_of_template_instances(explain):
    text = """namespace n {
        struct Tag {};
        struct Point { float x, y; };
        template <class T> struct Valued { Valued(); T x; char c; };
        template <class T, class... More>
        struct Whole : Tag, Valued<T>, More... { short x; Point path[2][1]; };
        }"""
    fields = "Valued::x:f64x1@0 c:i8x1@8 Point::x:f32x1@12 y:f32x1@16 x:i16x1@20"
    fields += " path[0][0].x:f32x1@24 path[0][0].y:f32x1@28 path[1][0].x:f32x1@32 path[1][0].y:f32x1@36"
    assert explain(text, "n::Whole<double, n::Point>") == (40, fields.split())


SHARED_BYTES = """#include <cuda_fp16.h>
    template <class T> struct Triple { union { T x, red; }; union { T y, green; }; union { T z, blue; }; };
    struct S {
      union { struct { __half gain, bias; } parts; __half2 both; };
      Triple<float> place;
      union { char tag; long double wide; int words[4]; } any;
      union { char five[5]; int four; };
      unsigned low : 3, : 2, high : 9;
      unsigned char after;
      unsigned long long big : 33, rest : 7;
    };"""


def test_unions_and_bit_fields(explain, layoutbench):
    fields = "parts.gain:f16x1@0 parts.bias:f16x1@2 place.x:f32x1@4 place.y:f32x1@8 place.z:f32x1@12"
    fields += " any.words:i32x4@16 five_bytes:u8x8@32 low_bits:u16x1@40 after:u8x1@42 big_bits:u8x5@43"
    assert explain(SHARED_BYTES, "S") == (48, fields.split())

    struct = ["--header", "my types.h", "--struct", "S", "--layout", "soa", "--shape", 64, "--kernel", "read"]
    result = layoutbench.predict(*struct, "--fields", "both,place.green,any.tag,four,high")
    assert result["benchmarks"][0]["fields"] == "parts,place.y,any,five_bytes,low_bits"


@pytest.mark.parametrize(
    "text",
    [
        "struct S { float u, v; };\nvoid host_only() { removed_api(); }",
        "#include <absent/gui.h>\nstruct Log { Window w; };\nstruct S { float u, v; void show(Window& w); };",
    ],
)
def test_an_error_in_other_code_leaves_a_struct_unconfirmed(layoutbench, text):
    done = layoutbench(
        "emit", "--header", layoutbench.write("s.cu", text), "--struct", "S", "--layout", "soa"
    )
    assert "(Member1, v, v, 4, exactly)" in done.stdout
    assert "unconfirmed" in done.stderr and ("removed_api" in done.stderr or "gui.h" in done.stderr)


def test_flags_come_from_a_compilation_database_and_paths_stay_as_typed(layoutbench, tmp_path):
    for folder in ("build", "src", "third party", "more"):
        (tmp_path / folder).mkdir()
    layoutbench.write("third party/real.h", "typedef REAL real;")
    layoutbench.write("src/s.h", "#include <real.h>\nstruct S { real v[N]; float* p; };")
    words = ["nvcc", "-isystem", "../third party", "-DREAL=double", "-DN=2", "-c", "../src/main.cu"]
    entry = {"directory": str(tmp_path / "build"), "file": "../src/main.cu", "arguments": words}
    layoutbench.write("build/compile_commands.json", json.dumps([entry]))
    struct = [
        "--header",
        "src/s.h",
        "--struct",
        "S",
        "-I",
        "more",
        "-D",
        "N=3",
        "--compile-commands",
        "build",
    ]
    result = layoutbench.predict(*struct, "--layout", "soa", "--kernel", "read", output="build/r.json")
    assert result["context"]["records"]["S"]["size"] == 32
    assert str(tmp_path) not in json.dumps(result)

    layoutbench.folder = tmp_path / "more"
    done = layoutbench("emit", "../build/r.json")
    assert "(Member0, v, v, 0, exactly)" in done.stdout and "flat arrays" not in done.stderr


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("link.id", ",".join(f"link[{n}].id" for n in range(26))),
        ("link.at,id,link.id,link.k", "id,link"),
        ("link[1].id,link[2]", "link[1].id,link[2]"),
    ],
)
def test_fields_are_named_as_release_0_1_names_them(layoutbench, typed, named):
    text = "struct Link { int k, id; long at; };\nstruct Cell { int id, n; Link link[26]; };"
    struct = ["--header", layoutbench.write("c.h", text), "--struct", "Cell", "--shape", 64]
    result = layoutbench.predict(*struct, "--layout", "soa", "--kernel", "read", "--fields", typed)
    (row,) = result["benchmarks"]
    assert (row["name"], row["fields"]) == (f"read/Cell/64/soa/fields:{named}", named)


@pytest.mark.parametrize(
    ("text", "struct", "words"),
    [
        (
            "template <class T> struct S { T x; virtual void step(); };",
            "S<int>",
            ["virtual function", "'step'"],
        ),
        ("struct S { float big[1000000000]; };", "S", ["4096", "'big'"]),
        ("struct S { int& alias; };", "S", ["'alias'", "int &"]),
        ("namespace n { struct Particle { int a; }; }", "Particle", ["no such struct", "n::Particle"]),
        ("struct S { int a; };", "S; int x", ["not a type's name"]),
        ("struct S {\n  flaot a;\n};", "S", ["my types.h(2)", "flaot"]),
        # Errors that may have changed the struct, where libclang goes on with a guess.
        ("typedef absent real;\nstruct S { real a; };", "S", ["does not compile", "absent"]),
        ("#include <absent.h>\nenum E : code { e };\nstruct S { E a; };", "S", ["absent.h"]),
        ('#include "config.h"\nstruct S { int a; };', "S", ["does not compile", "config.h"]),
        ("#ifndef N\n#error give N\n#endif\nstruct S { int a; };", "S", ["give N"]),
        ("struct S { int a;\n#ifdef __CUDA_ARCH__\nint b;\n#endif\n};", "S", ["differently"]),
    ],
)
def test_refusals_name_the_cause(explain, text, struct, words):
    message = explain(text, struct, status=2)
    assert all(word in message for word in words), message


def test_only_a_header_needs_libclang(layoutbench, tmp_path):
    (tmp_path / "s.h").write_text("struct S { int a; };")
    absent = {"LAYOUTBENCH_LIBCLANG": "/absent/libclang.so"}
    layoutbench("emit", "--record", "pose", "--layout", "soa", env=absent)
    done = layoutbench("emit", "--header", "s.h", "--struct", "S", "--layout", "soa", env=absent, status=2)
    assert "/absent/libclang.so" in done.stderr
