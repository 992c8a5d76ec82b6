import re

# What each folder of harness/ may include besides itself. `shared` is kernels/shared/.
DOMAIN = {"base", "spec", "shared"}
MAY_INCLUDE = {
    "base": set(),
    "spec": DOMAIN,
    "import": DOMAIN,
    "plan": DOMAIN,
    "ptx": {"base"},
    "model": DOMAIN | {"plan"},
    "trace": DOMAIN | {"import", "ptx", "model", "results"},
    "relayout": DOMAIN | {"import", "plan", "ptx", "model", "trace", "results"},
    "program": DOMAIN | {"import", "ptx", "model", "trace", "results"},
    "jit": DOMAIN | {"import", "plan"},
    "check": DOMAIN | {"plan"},
    "gpu": DOMAIN,
    "results": DOMAIN,
    "verdict": DOMAIN | {"results"},
    "gate": DOMAIN | {"results"},
    "report": DOMAIN | {"results", "verdict", "gate"},
    "emit": DOMAIN | {"import", "plan", "jit", "results"},
    "sweep": DOMAIN
    | {"import", "plan", "ptx", "model", "trace", "relayout", "program", "jit", "check", "gpu"}
    | {"results", "verdict"},
}


def test_a_harness_folder_includes_only_what_it_may(root):
    for folder in (path for path in (root / "harness").iterdir() if path.is_dir()):
        for path in folder.rglob("*.[ch]*"):
            included = set(re.findall(r'^#include "([^/"]+)', path.read_text(), re.MULTILINE))
            assert included <= MAY_INCLUDE[folder.name] | {folder.name, "layoutbench"}, path


def test_the_sweep_sees_the_card_only_through_its_interface(root):
    text = "".join(path.read_text() for path in (root / "harness" / "sweep").glob("*pp"))
    assert set(re.findall(r'#include ["<](gpu/\S+|cu\w+\.h)[">]', text)) == {"gpu/device.hpp"}


def test_the_shipped_binary_holds_no_stand_in(build):
    assert b"stand_in::PtxModule" not in (content := (build / "layoutbench").read_bytes())
    assert b"CPU stand-in" not in content


def test_every_link_in_the_docs_leads_somewhere(root):
    for page in [root / "README.md", *(root / "docs").rglob("*.md"), *(root / "examples").glob("*/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
