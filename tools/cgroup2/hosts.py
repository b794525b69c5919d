"""The set-ups of the guest that husk is tried on. This changes the system, so it is for the guest alone."""

from __future__ import annotations

import json
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PAYLOAD = Path(__file__).parent
# By its own clock, the guest is about ten times slower than a real machine.
DEADLINES = ("--timeout", "30", "--start-timeout", "300")


def system(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


@dataclass(frozen=True)
class Host:
    """An engine, and who uses it. With `login`, the user's commands run in a session of systemd's."""

    engine: str
    user: str = "root"
    login: bool = False

    def _as_user(self, *command: str) -> list[str]:
        if self.login:
            return ["runuser", "--login", self.user, "--command", shlex.join(command)]
        return ["runuser", "--user", self.user, "--", *command]

    def ask_engine(self, *arguments: str) -> str:
        return system(*self._as_user(self.engine, *arguments))

    def load_image(self) -> None:
        loaded = self.ask_engine("load", "--quiet", "--input", str(PAYLOAD / "image.tar"))
        self.ask_engine("tag", loaded.split()[-1], "husk-python")  # Podman saves it as localhost/husk-python.

    def husk(self, command: str, *arguments: str) -> tuple[int, dict[str, Any]]:
        words = (str(PAYLOAD / "husk"), command, "--json", "--engine", self.engine, *DEADLINES, *arguments)
        done = subprocess.run(self._as_user(*words), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        return done.returncode, json.loads(done.stdout)


def turn_swap_on() -> None:
    system("mkswap", "/dev/vdc")
    system("swapon", "/dev/vdc")


def add_user(name: str) -> None:
    system("useradd", "--create-home", name)


def delegate(user: str, drop_in: str, *lines: str) -> str:
    """Adds a drop-in to user@.service, restarts the user's, and returns the controllers that it then has."""
    folder = Path("/etc/systemd/system/user@.service.d")
    folder.mkdir(exist_ok=True)
    (folder / f"{drop_in}.conf").write_text("\n".join(("[Service]", *lines, "")))
    uid = system("id", "--user", user)
    system("systemctl", "stop", f"user@{uid}.service")
    system("systemctl", "daemon-reload")
    system("systemctl", "start", f"user@{uid}.service")
    group = Path(f"/sys/fs/cgroup/user.slice/user-{uid}.slice/user@{uid}.service")
    return (group / "cgroup.controllers").read_text().strip()
