"""Runs on the host, and lists the packages that a uv.lock or a pylock.toml has for an image's Python."""

from __future__ import annotations

import re
import sys
from typing import Any

from image.documents import answer, packaging, parse_toml, table
from image.transfer import canonical, tell

LOCAL = ("editable", "virtual", "directory")
# Older versions of `packaging` can judge neither of these.
MEMBERSHIP = re.compile(r"""['"]([^'"]*)['"]\s+(not\s+)?in\s+(extras|dependency_groups)\b""")
CONFLICT = re.compile(r"""\bextra\s*([=!])=\s*['"]([^'"]*)['"]""")


class Choice:
    """What the markers are judged by."""

    def __init__(self, environment: dict[str, str], extras: list[str], groups: list[str]) -> None:
        self.environment = environment
        self.chosen = {
            "extras": set(map(canonical, extras)),
            "dependency_groups": set(map(canonical, groups)),
        }
        self.uv_names: set[str] = set()

    def holds(self, marker: str) -> bool:
        def constant(truth: bool) -> str:
            return f"os_name {'!=' if truth else '=='} 'none'"

        marker = MEMBERSHIP.sub(
            lambda m: constant((canonical(m[1]) in self.chosen[m[3]]) != bool(m[2])), marker
        )
        marker = CONFLICT.sub(lambda m: constant((m[2] in self.uv_names) == (m[1] == "=")), marker)
        return not marker or bool(packaging("markers").Marker(marker).evaluate(self.environment))


def pin(package: dict[str, Any], hashes: list[str], index: str) -> None:
    line = f"{package['name']}=={package['version']}"
    tell("requirement", " ".join([line, *(f"--hash={digest}" for digest in hashes)]))
    if index:
        tell("hashed-index" if hashes else "extra-index", index)


def files_of(package: dict[str, Any]) -> list[dict[str, Any]]:
    return [*package.get("wheels", []), package.get("sdist", {})]


def refuse(package: dict[str, Any]) -> None:
    sys.exit(f"it takes {package['name']} from a URL or a file, and husk takes packages only from an index")


def read_pylock(lock: dict[str, Any], choice: Choice | None) -> None:
    if not lock["lock-version"].startswith("1."):
        sys.exit("its lock-version isn't 1")
    for name in lock.get("extras", []):
        tell("extra", name)
    for name in lock.get("dependency-groups", []):
        tell("group", name)
    if not choice:
        return
    choice.chosen["dependency_groups"].update(map(canonical, lock.get("default-groups", [])))
    if not any(map(choice.holds, lock.get("environments") or [""])):
        sys.exit("none of its environments is the image's")
    for package in lock.get("packages", []):
        # A folder is the project itself, whose dependencies are listed too.
        if "directory" in package or not choice.holds(package.get("marker", "")):
            continue
        if "vcs" in package or "archive" in package:
            refuse(package)
        hashes = [pair for file in files_of(package) for pair in file.get("hashes", {}).items()]
        known = [f"{kind}:{digest}" for kind, digest in hashes if kind in ("sha256", "sha384", "sha512")]
        pin(package, known, package.get("index", ""))


def read_uv_lock(lock: dict[str, Any], choice: Choice | None) -> None:
    if lock.get("version") != 1:
        sys.exit("it isn't a uv.lock of version 1. From another tool's lock, export a requirements.txt")
    packages, manifest = lock.get("package", []), table(lock, "manifest")
    by_name: dict[str, list[dict[str, Any]]] = {}
    for package in packages:
        by_name.setdefault(package["name"], []).append(package)
    roots = [package for package in packages if "." in map(package["source"].get, LOCAL)]
    roots = roots or [package for name in manifest.get("members", []) for package in by_name[name]]
    # A script's lock, and the root of a workspace that is no package, have theirs in the manifest.
    top = {
        "dependencies": manifest.get("requirements", []),
        "dev-dependencies": table(manifest, "dependency-groups"),
    }
    edges = []
    for root in [top, *roots]:
        edges += root.get("dependencies", [])
        for kind, key, chosen in (
            ("extra", "optional-dependencies", "extras"),
            ("group", "dev-dependencies", "dependency_groups"),
        ):
            for name, more in table(root, key).items():
                tell(kind, name)
                if choice and name in choice.chosen[chosen]:
                    edges += more
                    choice.uv_names.add(f"{kind}-{len(root.get('name', ''))}-{root.get('name')}-{name}")
    if not choice:
        return
    if not any(map(choice.holds, lock.get("supported-markers") or [""])):
        sys.exit("none of its environments is the image's")
    seen: set[tuple[int, str]] = set()
    while edges:
        edge = edges.pop()
        if not choice.holds(edge.get("marker", "")):
            continue
        found = [
            package
            for package in by_name[edge["name"]]
            if all(package.get(key) == edge[key] for key in ("version", "source") if key in edge)
        ]
        if len(found) > 1:
            found = [one for one in found if any(map(choice.holds, one.get("resolution-markers", [""])))]
        if len(found) != 1:
            sys.exit(f"it doesn't have exactly one {edge['name']} for the image's Python")
        package, source = found[0], found[0]["source"]
        for extra in ["", *edge.get("extra", edge.get("extras", []))]:
            if (id(package), extra) in seen:
                continue
            seen.add((id(package), extra))
            edges += (
                table(package, "optional-dependencies").get(extra, [])
                if extra
                else package.get("dependencies", [])
            )
            if extra or any(key in source for key in LOCAL):
                continue
            if "registry" not in source:
                refuse(package)
            pin(package, [file["hash"] for file in files_of(package) if "hash" in file], source["registry"])


def read(text: str, extras: list[str], groups: list[str], target: dict[str, Any] | None) -> None:
    """With no target, it only checks the lock, and says which extras and groups it has."""
    lock = parse_toml(text)
    if "requires-python" in lock:
        tell("python", lock["requires-python"])
    choice = Choice(target["markers"], extras, groups) if target else None
    (read_pylock if "lock-version" in lock else read_uv_lock)(lock, choice)


def main() -> None:
    answer(read)
