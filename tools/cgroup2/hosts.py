"""The set-ups of the guest that husk is tried on. This changes the system, so it is for the guest alone."""

from __future__ import annotations

import functools
import json
import shlex
import shutil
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

    def _husk(self, command: str, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        words = (str(PAYLOAD / "husk"), command, "--engine", self.engine, *DEADLINES, *arguments)
        done = subprocess.run(self._as_user(*words), input=stdin, capture_output=True, text=True)
        print(done.stderr, end="")  # On the serial port itself, husk would draw a progress bar.
        return done

    def husk(self, command: str, *arguments: str) -> tuple[int, dict[str, Any]]:
        done = self._husk(command, "--json", *arguments)
        return done.returncode, json.loads(done.stdout)

    def batch(self, jobs: list[dict[str, object]], *arguments: str) -> list[dict[str, Any]]:
        done = self._husk("batch", "-", *arguments, stdin="".join(json.dumps(job) + "\n" for job in jobs))
        return sorted(map(json.loads, done.stdout.splitlines()), key=lambda result: result["line"])

    def start_rootless_docker(self) -> None:
        """As a service of the user's, which is what gives it the delegated controllers."""
        daemon = (
            str(PAYLOAD / "dockerd-rootless.sh"),
            "--bridge=none",
            "--iptables=false",
            "--ip6tables=false",
        )
        settings = (
            "--property=Delegate=yes",
            "--property=Type=notify",
            "--property=NotifyAccess=all",
            "--property=TimeoutStartSec=600",
        )
        path = "--setenv=PATH=/usr/local/bin:/usr/sbin:/usr/bin"
        system(*self._as_user("systemd-run", "--quiet", "--user", path, *settings, *daemon))


def turn_swap_on() -> None:
    system("mkswap", "/dev/vdc")
    system("swapon", "/dev/vdc")


def add_user(name: str) -> None:
    system("useradd", "--create-home", name)
    system("loginctl", "enable-linger", name)
    Path(f"/home/{name}/.profile").write_text("export DOCKER_HOST=unix://$XDG_RUNTIME_DIR/docker.sock\n")


@functools.cache
def replace_docker() -> None:
    """Debian's gives way to the newest, with its containerd, runc and client."""
    system("systemctl", "stop", "docker.socket", "docker", "containerd")
    for program in (PAYLOAD / "bin").iterdir():
        Path("/usr/local/bin", program.name).symlink_to(program)
    shutil.copy(PAYLOAD / "libseccomp.so.2", "/usr/local/lib")  # That runc needs a newer one.
    system("ldconfig")
    flags = ("--data-root=/var/lib/newest", "--feature=containerd-snapshotter", "--bridge=none")
    system(
        "systemd-run",
        "--quiet",
        "--unit=newest",
        "--property=Type=notify",
        "--property=Delegate=yes",
        "--property=TimeoutStartSec=600",
        "/usr/local/bin/dockerd",
        *flags,
    )


def delegate(user: str, drop_in: str, *lines: str) -> str:
    """Adds a drop-in to the user's user@.service, restarts it, and returns its controllers."""
    uid = system("id", "--user", user)
    folder = Path(f"/etc/systemd/system/user@{uid}.service.d")
    folder.mkdir(exist_ok=True)
    (folder / f"{drop_in}.conf").write_text("\n".join(("[Service]", *lines, "")))
    system("systemctl", "daemon-reload")
    system("systemctl", "stop", f"user@{uid}.service")
    system("systemctl", "start", f"user@{uid}.service")
    group = Path(f"/sys/fs/cgroup/user.slice/user-{uid}.slice/user@{uid}.service")
    return (group / "cgroup.controllers").read_text().strip()
