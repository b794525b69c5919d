"""Turns the dependencies under [tool.poetry] into standard requirements."""

from __future__ import annotations

import re
from typing import Any

CLAUSE = re.compile(r"(\^|~=|~|[<>=!]=|[<>=])?\s*([\w.*+!-]+)")


def as_specifier(constraint: str) -> str:
    if "|" in constraint:
        raise ValueError(
            "it has Poetry's `||`, which pip can't express: give it the output of `poetry export`"
        )
    clauses = []
    for operator, version in CLAUSE.findall(constraint):
        if operator in ("^", "~"):
            numbers = [int(part) for part in re.split(r"[^\d.]", version)[0].strip(".").split(".")]
            last = len(numbers) - 1
            raised = min(1, last) if operator == "~" else next((i for i, n in enumerate(numbers) if n), last)
            clauses += [f">={version}", "<" + ".".join(map(str, [*numbers[:raised], numbers[raised] + 1]))]
        elif version != "*":
            clauses.append(("==" if operator in ("", "=") else operator) + version)
    return ",".join(clauses)


def python_marker(constraint: str) -> str:
    either = (
        " and ".join(
            f"python_{'full_' * (version.count('.') > 1)}version {operator} '{version}'"
            for operator, version in CLAUSE.findall(as_specifier(part))
        )
        for part in re.split(r"\|+", constraint)
    )
    return " or ".join(filter(None, either))


def as_requirement(name: str, entry: dict[str, Any]) -> str:
    markers = [entry.get("markers", ""), python_marker(entry.get("python", ""))]
    if "platform" in entry:
        markers.append(f"sys_platform == '{entry['platform']}'")
    marker = " and ".join(f"({marker})" for marker in markers if marker)
    extras = f"[{','.join(entry['extras'])}]" if entry.get("extras") else ""
    return name + extras + as_specifier(entry.get("version", "")) + (f" ; {marker}" if marker else "")


def entries_of(dependencies: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    return [
        (name, {"version": entry} if isinstance(entry, str) else entry)
        for name, value in dependencies.items()
        if name != "python"
        for entry in (value if isinstance(value, list) else [value])
    ]
