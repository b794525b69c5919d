"""Runs on the host, and says what a script's PEP 723 header asks for that an image lacks."""

from __future__ import annotations

import re
import sys
from typing import Any

from image.documents import allows, answer, packaging, parse_toml, strings
from image.transfer import canonical, tell

PYTHONS = ("3.13", "3.14", "3.12", "3.11", "3.10", "3.9", "3.15")  # That of the default base comes first.


def header_of(script: str) -> dict[str, Any] | None:
    lines = [line.rstrip() for line in re.split(r"\r\n?|\n", script)]
    if "# /// script" not in lines:
        return None
    block = []
    for line in lines[lines.index("# /// script") + 1 :]:
        if line != "#" and not line.startswith("# "):
            break
        block.append(line[2:])
    if "///" not in block:
        sys.exit("its `# /// script` header has no closing `# ///`")
    return parse_toml("\n".join(block[: block.index("///")]))


def compare(script: str, python: str, packages: dict[str, str]) -> None:
    header = header_of(script) or {}
    wanted = header.get("requires-python", "")
    if not allows(wanted, python):
        tell("unmet", f"Python {wanted}")
        for other in [other for other in PYTHONS if allows(wanted, f"{other}.99")][:1]:
            tell("python", other)
    installed = {canonical(name): version for name, version in packages.items()}
    environment = {
        "python_full_version": python,
        "python_version": ".".join(python.split(".")[:2]),
        "os_name": "posix",
        "sys_platform": "linux",
        "platform_system": "Linux",
    }
    for line in strings(header.get("dependencies", []), "`dependencies`"):
        requirement = packaging("requirements").Requirement(line)
        version = installed.get(canonical(requirement.name))
        applies = not requirement.marker or requirement.marker.evaluate(environment)
        if applies and not (version and allows(str(requirement.specifier), version)):
            tell("unmet", f"{requirement.name}{requirement.specifier}")


def main() -> None:
    answer(compare)
