"""Runs on the host, and says what a project's files or a script's header declare. Nothing of theirs runs.

husk checks each answer as it does a line of a requirements file, and follows those that name other files.
"""

from __future__ import annotations

import ast
import configparser
import re
import sys
from typing import Any

from image.documents import answer, parse_toml, strings, table
from image.header import header_of
from image.poetry import as_requirement, as_specifier, entries_of
from image.transfer import canonical, tell

REQUIREMENT = re.compile(r"\s*([\w.-]*)\s*(?:\[([^\]]*)\])?([^;]*);?(.*)", re.DOTALL)
INCLUDE = "-r "


def lines_of(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]


def both(first: str, second: str) -> str:
    first, second = first.strip(), second.strip()
    return f"({first}) and ({second})" if first and second else first or second


class Project:
    def __init__(self) -> None:
        self.name = ""
        self.dependencies: list[str] | None = None  # Until a file has declared them.
        self.extras: dict[str, list[str]] = {}
        self.groups: dict[str, list[Any]] = {}
        self.sources: dict[str, list[dict[str, Any]]] = {}
        self.expanded: set[tuple[str, str]] = set()

    def add_extras(self, extras: dict[str, Any]) -> None:
        for name, lines in extras.items():
            self.extras.setdefault(canonical(name), strings(lines, f"extra {name!a}"))

    def read_standard(self, project: dict[str, Any], tools: dict[str, Any]) -> None:
        """The [project] table, or a script's header."""
        self.name = canonical(project.get("name", ""))
        self.add_extras(project.get("optional-dependencies", {}))
        if project and "dependencies" not in project.get("dynamic", []):
            self.dependencies = strings(project.get("dependencies", []), "`dependencies`")
        if "requires-python" in project:
            tell("python", project["requires-python"])
        uv = table(tools, "uv")
        for name, source in table(uv, "sources").items():
            self.sources[canonical(name)] = source if isinstance(source, list) else [source]
        for constraint in strings(uv.get("constraint-dependencies", []), "`constraint-dependencies`"):
            tell("constraint", constraint)
        if uv.get("override-dependencies"):
            tell("note", "uv's override-dependencies aren't applied: to have them, name the uv.lock")
        for index in uv.get("index", []):
            if not index.get("explicit"):
                tell("index" if index.get("default") else "extra-index", index["url"])
        if "index-url" in uv:
            tell("index", uv["index-url"])
        for url in strings(uv.get("extra-index-url", []), "`extra-index-url`"):
            tell("extra-index", url)
        self.name_indexes(uv.get("index", []), "index")

    def name_indexes(self, indexes: list[dict[str, Any]], key: str) -> None:
        urls = {index.get("name"): index.get("url", "") for index in indexes}
        for source in (source for sources in self.sources.values() for source in sources if key in source):
            source["index-url"] = urls[source[key]]

    def read_pyproject(self, document: dict[str, Any]) -> None:
        tools = table(document, "tool")
        self.read_standard(table(document, "project"), tools)
        self.groups = {canonical(name): group for name, group in table(document, "dependency-groups").items()}
        self.groups.setdefault("dev", []).extend(table(tools, "uv").get("dev-dependencies", []))

        def includes(files: str | list[str]) -> list[str]:
            return [INCLUDE + file for file in ([files] if isinstance(files, str) else files)]

        dynamic = table(tools, "setuptools", "dynamic")
        hatch = table(tools, "hatch", "metadata", "hooks", "requirements_txt")
        if files := table(dynamic, "dependencies").get("file") or hatch.get("files"):
            self.dependencies = includes(files)
        optional = table(dynamic, "optional-dependencies")
        self.add_extras({name: includes(entry["file"]) for name, entry in optional.items()})
        if "poetry" in tools:
            self.read_poetry(tools["poetry"], "dependencies" in table(document, "project"))

    def read_poetry(self, tool: dict[str, Any], has_standard_list: bool) -> None:
        def convert(dependencies: dict[str, Any], optional: bool = False) -> list[str]:
            entries = entries_of(dependencies)
            for name, entry in entries:
                self.sources.setdefault(canonical(name), []).append(entry)
            return [as_requirement(*pair) for pair in entries if pair[1].get("optional", False) == optional]

        dependencies = {**table(tool, "dependencies"), **table(tool, "group", "main", "dependencies")}
        required = convert(dependencies)
        if not has_standard_list and not self.dependencies:
            self.dependencies = required
        if "|" not in dependencies.get("python", "|"):
            tell("python", as_specifier(dependencies["python"]))
        for extra, names in table(tool, "extras").items():
            wanted = set(map(canonical, names))
            chosen = {name: entry for name, entry in dependencies.items() if canonical(name) in wanted}
            self.add_extras({extra: convert(chosen, optional=True)})
        self.groups["dev"] += convert(table(tool, "dev-dependencies"))
        for name, group in table(tool, "group").items():
            self.groups.setdefault(canonical(name), []).extend(convert(table(group, "dependencies")))
        self.name_indexes(tool.get("source", []), "source")
        for index in tool.get("source", []):
            if "url" in index and index.get("priority") != "explicit":
                tell("extra-index", index["url"])

    def read_setup_cfg(self, text: str) -> None:
        def listed(value: str) -> list[str]:
            if value.strip().startswith("file:"):
                return [INCLUDE + file.strip() for file in value.strip()[5:].split(",")]
            return lines_of(value)

        settings = configparser.ConfigParser(interpolation=None, inline_comment_prefixes="#")
        try:
            settings.read_string(text)
        except configparser.Error:
            sys.exit("its setup.cfg isn't a valid configuration file")
        self.name = self.name or canonical(settings.get("metadata", "name", fallback=""))
        if settings.has_section("options.extras_require"):
            self.add_extras({name: listed(value) for name, value in settings.items("options.extras_require")})
        if settings.has_section("options"):
            options = settings["options"]
            self.dependencies = listed(options.get("install_requires", options.get("install-requires", "")))

    def read_setup_py(self, text: str) -> None:
        """Takes what is written out, in the call of setup() or in a variable that only that uses."""
        try:
            tree = ast.parse(text)
        except SyntaxError as error:
            sys.exit(f"line {error.lineno} of its setup.py isn't Python 3")
        nodes = list(ast.walk(tree))
        given = {node.arg: node.value for node in nodes if isinstance(node, ast.keyword)}

        def written_out(node: ast.expr) -> Any:
            if isinstance(node, ast.Name):
                name = node.id
                uses = [other for other in nodes if isinstance(other, ast.Name) and other.id == name]
                for statement in tree.body if len(uses) == 2 else []:
                    if isinstance(statement, ast.Assign) and statement.targets[0] in uses:
                        node = statement.value
            try:
                return ast.literal_eval(node)
            except ValueError:
                return None

        def listed(value: Any) -> list[str]:
            return lines_of(value) if isinstance(value, str) else list(value)

        unpacks = any(
            ast.unparse(node.func).endswith("setup") and any(not word.arg for word in node.keywords)
            for node in nodes
            if isinstance(node, ast.Call)
        )
        if "install_requires" not in text and (self.dependencies or not unpacks):
            self.dependencies = self.dependencies or [INCLUDE + "requirements.txt"] * ("pbr" in given)
        elif "install_requires" in given and (found := written_out(given["install_requires"])) is not None:
            self.dependencies = listed(found)
        else:
            texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
            files = [
                t for t in texts if isinstance(t, str) and re.fullmatch(r"[\w./-]*require[\w./-]*\.txt", t)
            ]
            self.dependencies = [INCLUDE + files[0]] if len(files) == 1 else None
            if self.dependencies:
                tell("note", f"setup.py isn't run: taking its dependencies to be those in {files[0]}")
        extras: dict[str, list[str]] = {}
        for key, lines in (
            ("extras_require" in given and written_out(given["extras_require"])) or {}
        ).items():
            extra, _, marker = key.partition(":")
            marked = extras.setdefault(extra, [])
            for line in listed(lines):
                wanted, _, own = line.partition(";")
                marked.append(f"{wanted} ; {both(marker, own)}" if marker else line)
        if (always := extras.pop("", [])) and self.dependencies is not None:
            self.dependencies += always
        self.add_extras(extras)

    def require(self, line: str, condition: str) -> None:
        if line.startswith(INCLUDE):
            if condition:
                sys.exit(
                    "it is wanted under a marker, which can't be applied to the file of its dependencies"
                )
            tell("include", line[len(INCLUDE) :])
            return
        name, extras, version, marker = REQUIREMENT.findall(line)[0]
        marker = both(condition, marker)
        if self.name and canonical(name) == self.name:
            self.require_extras(extras.split(","), marker)
            return
        wanted = (f"[{extras}]" if extras else "") + "{}" + (f" ; {marker}" if marker else "")
        # An index may well have another package under the name of one that is meant to come from elsewhere.
        for source in self.sources.get(canonical(name), []):
            if path := source.get("path", source.get("file")):
                tell("project", path + wanted.replace("{}", "", 1))
                return
            if source.get("workspace"):
                sys.exit(f"{name} is a member of a workspace: name the workspace's uv.lock instead")
            if "git" in source or "url" in source:
                sys.exit(f"it takes {name} from a URL, and husk takes packages only from an index")
            if source.get("index-url"):
                tell("extra-index", source["index-url"])
        tell("requirement", name + wanted.replace("{}", f" {version}", 1))

    def require_extras(self, names: list[str], condition: str) -> None:
        for name in (canonical(name.strip()) for name in names):
            if (name, condition) not in self.expanded:
                self.expanded.add((name, condition))
                for line in self.extras.get(name, []):
                    self.require(line, condition)

    def require_group(self, name: str) -> None:
        for entry in self.groups.pop(canonical(name), []):
            if isinstance(entry, str):
                self.require(entry, "")
            else:
                self.require_group(entry["include-group"])


def read(files: dict[str, str], extras: list[str], groups: list[str], marker: str) -> None:
    project = Project()
    if "script" in files:
        header = header_of(files["script"])
        if header is None:
            sys.exit("it has no `# /// script` header, which is where a script declares its dependencies")
        project.read_standard({"dependencies": [], **header}, table(header, "tool"))
    document = parse_toml(files.get("pyproject.toml", ""))
    if document:
        project.read_pyproject(document)
    if project.dependencies is None:
        if "setup.cfg" in files:
            project.read_setup_cfg(files["setup.cfg"])
        if "setup.py" in files:
            project.read_setup_py(files["setup.py"])
    only_groups = groups and "project" not in document and "setup.py" not in files
    if project.dependencies is None and not only_groups:
        sys.exit(
            "its dependencies aren't written out in pyproject.toml, setup.cfg or setup.py, and husk runs "
            "none of a project's code: name a lock or a list of them with {{requirements}}"
        )
    for name in project.extras:
        tell("extra", name)
    for name in filter(project.groups.get, project.groups):
        tell("group", name)
    for line in project.dependencies or []:
        project.require(line, marker)
    project.require_extras(extras, marker)
    for name in groups:
        project.require_group(name)


def main() -> None:
    answer(read)
