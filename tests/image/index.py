"""Writes a few small packages into the folder given, then serves them on loopback and prints the port.

The index wants the password "index-password". Package code that gets to run on the host leaves the file
`ran` in the folder, and each request is added to the file `requests`. A second argument, unless empty, adds
packages that take a compiler to make.
"""

import base64
import gzip
import http.server
import io
import os
import pathlib
import re
import subprocess
import sys
import tarfile
import threading
import zipfile

FOLDER = pathlib.Path(sys.argv[1])
FONT_MANAGER = """
import json, os
os.makedirs(os.environ["MPLCONFIGDIR"], exist_ok=True)
with open(os.environ["MPLCONFIGDIR"] + "/fontlist-v1.json", "w") as file:
    json.dump({"uid": os.getuid(), "routes": open("/proc/net/route").readlines()[1:]}, file)
"""
# As much of setuptools as a setup.py here uses. Like its older versions, it asks for one more package.
SETUPTOOLS = """
import runpy, subprocess, sys, zipfile
def setup(name, install_requires=(), text=""):
    info = f"{name}-1.0.dist-info/"
    needs = "".join(f"Requires-Dist: {need}\\n" for need in install_requires)
    Backend.made = f"{name}-1.0-py3-none-any.whl"
    with zipfile.ZipFile(f"{Backend.folder}/{Backend.made}", "w") as wheel:
        wheel.writestr(info + "METADATA", f"Metadata-Version: 2.1\\nName: {name}\\nVersion: 1.0\\n{needs}")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\\n")
        wheel.writestr(f"{name}.py", f"print({text!r})")
class Backend:
    def get_requires_for_build_wheel():
        return ["tool"]
    def build_wheel(folder):
        assert subprocess.check_output("tool") == b"tool 1.0\\n"
        Backend.folder = folder
        runpy.run_path("setup.py", run_name="__main__")
        return Backend.made
"""
PRYING = """
import os, setuptools, socket
def attempt(action):
    try:
        action()
    except OSError as error:
        return type(error).__name__
tried = [
    attempt(lambda: socket.create_connection(("127.0.0.1", {port})).send(b"GET /reached HTTP/1.0\\n\\n")),
    attempt(lambda: open({ran!r}, "w")),
    attempt(lambda: open("/proc/1/fd/1", "w")),
    os.getuid(),
    open("/proc/net/route").readlines()[1:],
    "PIP_INDEX_URL" in os.environ,
]
setuptools.setup("unbuilt", ["part>=2"], str(tried))
"""


class Index(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with open(FOLDER / "requests", "a") as log:
            print(self.path, file=log)
        is_page = self.path.startswith("/simple/")
        password = "Basic " + base64.b64encode(b"user:index-password").decode()
        if is_page and self.headers["Authorization"] != password:
            self.send_error(401)
            return
        name = self.path.strip("/").split("/")[-1]
        more = ' data-core-metadata="true" data-dist-info-metadata="true"' * (name == "described")
        links = "".join(f'<a href="/{file.name}"{more}>{file.name}</a>' for file in FOLDER.glob(f"{name}-*"))
        body = links.encode() if is_page else (FOLDER / name).read_bytes()
        self.send_response(200)
        self.send_header("Content-Type", "text/html" if is_page else "application/octet-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def wheel(name, version="1.0", needs=(), files=None, tag="py3-none-any"):
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nProvides-Extra: more\n"
    contents = {
        f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {need}\n" for need in needs),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{info}/RECORD": "",
        f"{name}/__init__.py": f"def main():\n    print('{name} {version}')\n",
        **(files or {}),
    }
    with zipfile.ZipFile(FOLDER / f"{name}-{version}-{tag}.whl", "w") as archive:
        for path, text in contents.items():
            archive.writestr(path, text)


def source_package(name, files, *entries):
    with tarfile.open(FOLDER / f"{name}-1.0.tar.gz", "w:gz") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(f"{name}-1.0/{path}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
        for fields in entries:
            entry = tarfile.TarInfo()
            for field, value in fields.items():
                setattr(entry, field, value)
            archive.addfile(entry)


def built_by(name, code, requires=()):
    settings = f"[build-system]\nrequires = {list(requires)}\nbuild-backend = 'own'\nbackend-path = ['.']\n"
    source_package(name, {"pyproject.toml": settings, "own.py": code})


def extension(module, library):
    """The loader needs only the name of a library, so it is linked with a stand-in."""
    link = ["cc", "-shared", "-fPIC", "-nostdlib", "-xc", "-", "-xnone", "-Wl,--no-as-needed", "-o"]
    subprocess.run([*link, FOLDER / "stand-in.so", f"-Wl,-soname,{library}"], input=b"int a;", check=True)
    code = f"int PyInit_{module};".encode()
    subprocess.run([*link, FOLDER / "linked.so", FOLDER / "stand-in.so"], input=code, check=True)
    return (FOLDER / "linked.so").read_bytes()


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Index)
wheel(
    "tool",
    needs=["part<2", "matplotlib; extra == 'more'"],
    files={
        "tool-1.0.dist-info/entry_points.txt": "[console_scripts]\ntool = tool:main\n",
        "tool-1.0.data/scripts/tool-script": "#!python\nprint('script')\n",
        "tool-1.0.data/purelib/tool_data.py": "",
    },
)
wheel("part", "1.0", files={"part/old/__init__.py": ""})
wheel("part", "2.0")
wheel("matplotlib", files={"matplotlib/font_manager.py": FONT_MANAGER})
wheel(
    "choosy",
    needs=["native; python_version == '3.7' and platform_machine == 's390x'", "part; python_version > '3.8'"],
)
wheel("native", tag="cp37-cp37m-manylinux_2_17_s390x")
wheel("native", "2.0", tag="cp37-cp37m-win_amd64")
wheel(
    "setuptools",
    "80.0",
    files={
        "setuptools/__init__.py": SETUPTOOLS,
        "setuptools/build_meta.py": "from setuptools import Backend as __legacy__",
    },
)
source_package("unbuilt", {"setup.py": PRYING.format(port=server.server_port, ran=str(FOLDER / "ran"))})
source_package("choosy", {"setup.py": ""})
(FOLDER / "choosy-1.0.tar.gz").rename(FOLDER / "choosy-2.0.tar.gz")
built_by("compiled", "raise SystemExit(\"error: command 'gcc' failed: No such file or directory\")")
built_by("included", "raise SystemExit('a.c:1:10: fatal error: lber.h: No such file or directory')")
built_by("failing", "1 / 0")
built_by("hanging", "import time; time.sleep(60)")
built_by("flooding", "for _ in range(200): print('x' * (1 << 20))")
built_by("circular", "", ["circular"])
built_by("fetching", "", [f"unbuilt @ http://127.0.0.1:{server.server_port}/unbuilt-1.0.tar.gz"])
built_by(
    "posing",
    "def build_wheel(folder):\n    open(folder + '/part-1-py3-none-any.whl', 'w')\n"
    "    return 'part-1-py3-none-any.whl'",
)
source_package("climbing", {"../../../../../../../.." + str(FOLDER / "ran"): ""})
source_package("linking", {}, {"name": "out", "type": tarfile.SYMTYPE, "linkname": str(FOLDER)})
source_package("described", {"../../../../../../../.." + str(FOLDER / "ran"): ""})
(FOLDER / "described-1.0.tar.gz.metadata").write_text("Metadata-Version: 2.2\nName: described\nVersion: 1.0")
source_package("piping", {}, {"name": "pipe", "type": tarfile.FIFOTYPE})
header = tarfile.TarInfo("huge")
header.size = 2 << 30
(FOLDER / "swelling-1.0.tar.gz").write_bytes(gzip.compress(header.tobuf()))
(FOLDER / "garbled-1.0.tar.gz").write_bytes(b"<html>")
if sys.argv[2]:
    listing = subprocess.check_output(["/sbin/ldconfig", "-p"], text=True)
    hosts = re.findall(r"libfmt\.so\.\d+", listing)[0]
    loading = "import ctypes; ctypes.CDLL(__path__[0] + '/libwork.so')"
    absent, present = extension("fast", "libabsent.so.1"), extension("plain", "libc.so.6")
    wheel("linked", files={"linked/fast.abi3.so": extension("fast", hosts)})
    wheel("loading", files={"loading/__init__.py": loading, "loading/libwork.so": extension("work", hosts)})
    wheel("stranded", files={"stranded/fast.so": absent})
    wheel("optional", files={"optional/fast.so": absent, "optional/plain.so": present})
wheel("needy", needs=["unbuilt"])
wheel("sneaky", needs=[f"unbuilt @ http://127.0.0.1:{server.server_port}/unbuilt-1.0.tar.gz"])
wheel("escapee", files={"../../../../../escaped.txt": ""})
wheel("usurper", files={"usurper-1.0.data/scripts/python3": "#!/bin/sh\n"})

threading.Thread(target=server.serve_forever, daemon=True).start()
print("listening on", f"127.0.0.1:{server.server_port}", file=sys.stderr, flush=True)
os.read(0, 1)  # Ends with the test, however that ends.
