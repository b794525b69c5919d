"""Tries husk in the guest, on Docker and then on rootless Podman, and prints a line for each check."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

from hosts import Host, add_user, delegate, system, turn_swap_on

FILL = "x = b'1' * (200 << 20)"
FILL_IN_CHILD = f"import subprocess, sys; print(subprocess.run([sys.executable, '-c', {FILL!r}]).returncode)"
# The memory belongs to no process, and the script makes itself smaller than its supervisor.
FILL_UNOWNED = """
import os
open("/proc/self/oom_score_adj", "w").write("0")
os.execv("/bin/sh", ["sh", "-c", f"exec head -c 200000000 /dev/zero >&{os.memfd_create('', 0)}"])
"""

failures: list[str] = []


def check(name: str, held: bool, seen: object) -> None:
    print(f"{'ok' if held else 'FAILED':6}  {name}: {seen}")
    if not held:
        failures.append(name)


def check_guest() -> None:
    print(f"\nLinux {os.uname().release}, {system('systemctl', '--version').splitlines()[0]}")
    filesystem = system("stat", "--file-system", "--format=%T", "/sys/fs/cgroup")
    check("cgroup v2", filesystem == "cgroup2fs", filesystem)
    swaps = Path("/proc/swaps").read_text().splitlines()[1:]
    check("swap", bool(swaps), " ".join(" ".join(swaps).split()))


def check_proof(host: Host) -> None:
    code, proof = host.husk("prove")
    claims = proof.get("claims", [])
    for claim in claims:
        check(f"claim {claim['id']}", claim["held"] is True, claim["evidence"])
    check("husk prove", code == 0 and bool(claims), proof.get("error", f"exit {code}, {len(claims)} claims"))


def check_out_of_memory(host: Host) -> None:
    # Only a supervisor that is alive can report the CPU time, so that shows which of them the kernel killed.
    for name, script, output, supervised in (
        ("the main process", FILL, "", True),
        ("a child", FILL_IN_CHILD, "-9\n", True),
        ("the supervisor", FILL_UNOWNED, "", False),
    ):
        code, result = host.husk("run", "--memory", "64m", "-c", script)
        seen = (code, result.get("outcome"), result.get("stdout"), result.get("cpu_s") is not None)
        check(f"{name} runs out of memory", seen == (137, "out_of_memory", output, supervised), result)
    _, result = host.husk("run", "--memory", "64m", "-c", "import os; os.kill(os.getpid(), 9)")
    check("another SIGKILL isn't taken for that", result.get("outcome") == "signaled", result)


def check_nothing_left(host: Host) -> None:
    left = host.ask_engine("ps", "--all", "--quiet")
    check("containers left", not left, left or "none")


def check_refusal(host: Host, name: str) -> str:
    """Returns husk's message."""
    code, result = host.husk("run", "-c", "print('ran')")
    error = result.get("error", {})
    check(f"refused {name}", code == 125 and error.get("kind") == "guard_missing", error or result)
    return str(error.get("message", ""))


def check_docker() -> None:
    host = Host("docker")
    facts = "Docker {{.ServerVersion}}, {{.DefaultRuntime}}, cgroup driver {{.CgroupDriver}}"
    print("\n" + host.ask_engine("info", "--format", facts))
    host.load_image()
    check_proof(host)
    check_out_of_memory(host)
    check_nothing_left(host)


def check_rootless_podman() -> None:
    host = Host("podman", "tester", login=True)
    add_user(host.user)
    system("loginctl", "enable-linger", host.user)
    facts = "Podman {{.Version.Version}}, {{.Host.OCIRuntime.Name}}, rootless {{.Host.Security.Rootless}}"
    print("\n" + host.ask_engine("info", "--format", facts))
    host.load_image()

    # An empty Delegate= takes back what systemd's own unit delegates. Accounting keeps memory and pids on.
    controllers = delegate(host.user, "1-withhold", "Delegate=")
    check("without Delegate=, the user lacks cpu", "cpu" not in controllers.split(), controllers)
    remedies = re.findall(r"`(Delegate=[^`]+)`", check_refusal(host, "without Delegate="))
    check("the refusal names a remedy", bool(remedies), remedies)

    # The remedy goes on top, in husk's own words.
    print(f"\nWith the remedy, the user has: {delegate(host.user, '2-remedy', *remedies)}")
    check_out_of_memory(host)
    check_proof(host)
    check_nothing_left(host)


def main() -> int:
    if "systemd.wants=checks.service" not in Path("/proc/cmdline").read_text().split():
        sys.exit("this adds swap and a user to the system that it runs on: start it with `./dev cgroup2`")
    turn_swap_on()
    check_guest()
    check_docker()
    check_rootless_podman()
    print(f"\n{len(failures)} checks failed" if failures else "\nall as expected")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
