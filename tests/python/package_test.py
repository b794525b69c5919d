"""What the wheel holds, and the calls that take some seconds."""

import importlib.metadata
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import CHECKOUT, run_python

import husk

COMMAND = Path(sys.executable).with_name("husk")


def test_the_command_comes_with_the_module_and_neither_needs_fmt():
    assert subprocess.check_output([COMMAND, "run", "-c", "print(6 * 7)"], text=True) == "42\n"
    assert subprocess.check_output([COMMAND, "--version"], text=True) == f"husk {husk.__version__}\n"
    assert importlib.metadata.version("husk") == husk.__version__
    for program in (COMMAND, husk._native.__file__):
        needed = re.findall(r"^\s*lib([\w+]+)", subprocess.check_output(["ldd", program], text=True), re.M)
        assert set(needed) <= {"c", "m", "gcc_s", "stdc++"}


def test_all_that_is_public_has_a_docstring():
    for name in husk.__all__:
        thing = getattr(husk, name)
        methods = [method for key, method in inspect.getmembers(thing, inspect.isfunction) if key[0] != "_"]
        for one in (thing, *methods):
            assert one.__doc__, one
            assert not one.__doc__.startswith(f"{name}("), "a dataclass's own"


def test_an_image_is_built_found_used_and_removed():
    name = f"husk-test-wheel-{os.getpid()}"
    steps = []
    image = husk.build_image(
        name, base=os.environ.get("HUSK_IMAGE") or "husk-python", on_progress=steps.append
    )
    try:
        assert all(isinstance(step, str) for step in steps) and steps
        assert husk.find_image(name) == image
        assert image in husk.list_images()
        version = husk.detonate("import platform; print(platform.python_version())", image=name).stdout
        assert version == f"{image.python_version}\n"
    finally:
        husk.remove_image(name)
    assert (husk.image_exists(name), husk.find_image(name)) == (False, None)


def test_a_proof_holds_and_has_each_claims_evidence():
    proof = husk.prove()
    assert proof, proof
    assert {"network", "memory"} < {claim.id for claim in proof.claims if claim.held and claim.evidence}
    assert proof.standing_limits


def examples(page):
    """The Python blocks that print, and need only the package."""
    blocks = re.findall(r"^```python\n(.*?)^```", (CHECKOUT / page).read_text(), re.M | re.S)
    return [block for block in blocks if "print(" in block and not re.search("smolagents|inspect_ai", block)]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_in_the_manual_prints_what_its_comments_say(page, tmp_path):
    assert examples(page)
    for block in examples(page):
        promised = re.findall(r"^\s*print\(.*  # (.*)$", block, re.M)
        finished = run_python(block, cwd=tmp_path)
        assert (finished.stdout.splitlines(), finished.stderr) == (promised, "")
