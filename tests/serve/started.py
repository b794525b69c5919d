"""`husk serve` on a port of loopback that the system chooses."""

import contextlib
import re
import secrets
import subprocess
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace


@contextlib.contextmanager
def server(husk, *flags):
    with tempfile.TemporaryDirectory() as folder:
        token, token_file, log = secrets.token_hex(16), Path(folder, "token"), Path(folder, "log")
        token_file.write_text(token)
        with log.open("w") as stderr:
            command = [husk, "serve", "--listen=127.0.0.1:0", "--token-file", token_file, *flags]
            process = subprocess.Popen(command, stderr=stderr)
        try:
            while not (ready := re.search(r"listening on http://127.0.0.1:(\d+)\n", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            yield SimpleNamespace(port=int(ready[1]), token=token, pid=process.pid, log=log, folder=folder)
        finally:
            process.terminate()
            process.wait(90)
        assert process.returncode == 0, log.read_text()[-2000:]
