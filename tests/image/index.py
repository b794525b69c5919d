"""Writes a few small packages into the folder given, then serves them on loopback and prints the port.

The index wants the password "index-password". Package code that gets to run leaves the file `ran` in the
folder, and each request is added to the file `requests`.
"""

import base64
import http.server
import io
import os
import pathlib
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
        links = "".join(f'<a href="/{file.name}">{file.name}</a>' for file in FOLDER.glob(f"{name}-*"))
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


def source_package(name):
    contents = {
        "pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
        "backend.py": f"open({str(FOLDER / 'ran')!r}, 'w').close()\n",
    }
    with tarfile.open(FOLDER / f"{name}-1.0.tar.gz", "w:gz") as archive:
        for path, text in contents.items():
            entry = tarfile.TarInfo(f"{name}-1.0/{path}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))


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
source_package("unbuilt")
wheel("needy", needs=["unbuilt"])
wheel("sneaky", needs=[f"unbuilt @ http://127.0.0.1:{server.server_port}/unbuilt-1.0.tar.gz"])
wheel("escapee", files={"../../../../../escaped.txt": ""})
wheel("usurper", files={"usurper-1.0.data/scripts/python3": "#!/bin/sh\n"})

threading.Thread(target=server.serve_forever, daemon=True).start()
print("listening on", f"127.0.0.1:{server.server_port}", file=sys.stderr, flush=True)
os.read(0, 1)  # Ends with the test, however that ends.
