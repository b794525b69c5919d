"""Tries husk in the guest, on Docker and Podman, also rootless, and prints a line for each check."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from hosts import PAYLOAD, Host, add_user, delegate, replace_docker, system, turn_swap_on

FILL = "x = b'1' * (200 << 20)"
FILL_IN_CHILD = f"import subprocess, sys; print(subprocess.run([sys.executable, '-c', {FILL!r}]).returncode)"
# The memory belongs to no process, and the script makes itself smaller than its supervisor, whose
# score it takes: a rootless engine allows none below that.
FILL_UNOWNED = """
import os
os.write(os.open("/proc/self/oom_score_adj", os.O_WRONLY), open("/proc/1/oom_score_adj", "rb").read())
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


def check_batches(host: Host) -> None:
    results = host.batch([{"code": "import os; print(os.uname().nodename)"}] * 3, "--reuse", "--jobs=1")
    names = [result.get("stdout") for result in results]
    check("a batch reuses its container", bool(names) and bool(names[0]) and names == names[:1] * 3, names)
    # The guest has one CPU, so each of these takes longer than its limit by the clock.
    work = {"code": "import time\nwhile time.process_time() < 4: pass", "timeout_s": 6}
    results = host.batch([work, work, {"code": "while True: pass", "timeout_s": 6}], "--jobs=3")
    seen = [(result.get("outcome"), result.get("duration_s", 0) > 6) for result in results]
    check("waiting isn't held against a job", seen == [("exited", True)] * 2 + [("timed_out", True)], seen)


def check_observing(host: Host) -> None:
    # A handler has the supervisor trace the script.
    script = "import ctypes, signal; signal.signal(14, print); ctypes.CDLL(None).mkdir(b'/raw', 0)"
    report = host.husk("run", "--observe", "-c", script)[1].get("report", {})
    check("a raw call is observed", report.get("complete") is True and "/raw" in str(report), report)


def check_nothing_left(host: Host) -> None:
    left = host.ask_engine("ps", "--all", "--quiet")
    check("containers left", not left, left or "none")


def check_refusal(host: Host, name: str) -> str:
    """Returns husk's message."""
    code, result = host.husk("run", "-c", "print('ran')")
    error = result.get("error", {})
    check(f"refused {name}", code == 125 and error.get("kind") == "guard_missing", error or result)
    return str(error.get("message", ""))


def check_all(host: Host) -> None:
    for step in (check_proof, check_out_of_memory, check_batches, check_observing, check_nothing_left):
        step(host)


def introduce_docker(host: Host) -> None:
    facts = "Docker {{.ServerVersion}}, cgroup driver {{.CgroupDriver}}, {{.SecurityOptions}}"
    print("\n" + host.ask_engine("info", "--format", facts))


def check_docker() -> None:
    host = Host("docker")
    introduce_docker(host)
    host.load_image()
    check_all(host)


def check_newest_docker() -> None:
    replace_docker()
    check_docker()


def check_rootless(host: Host, start: Callable[[], None]) -> None:
    add_user(host.user)
    # An empty Delegate= takes back what systemd's own unit delegates. Accounting keeps memory and pids on.
    controllers = delegate(host.user, "1-withhold", "Delegate=")
    start()
    host.load_image()
    check("without Delegate=, the user lacks cpu", "cpu" not in controllers.split(), controllers)
    remedies = re.findall(r"`(Delegate=[^`]+)`", check_refusal(host, "without Delegate="))
    check("the refusal names a remedy", bool(remedies), remedies)

    # The remedy goes on top, in husk's own words.
    print(f"\nWith the remedy, the user has: {delegate(host.user, '2-remedy', *remedies)}")
    start()
    check_all(host)


def check_rootless_podman() -> None:
    host = Host("podman", "podman-user", login=True)
    facts = "Podman {{.Version.Version}}, {{.Host.OCIRuntime.Name}}, rootless {{.Host.Security.Rootless}}"
    check_rootless(host, lambda: print("\n" + host.ask_engine("info", "--format", facts)))


def check_rootless_docker() -> None:
    replace_docker()
    host = Host("docker", "docker-user", login=True)

    def start() -> None:
        host.start_rootless_docker()
        introduce_docker(host)

    check_rootless(host, start)


ENGINES = {
    "docker": check_docker,
    "rootless-podman": check_rootless_podman,
    "newest-docker": check_newest_docker,
    "rootless-docker": check_rootless_docker,
}


def main() -> int:
    if "systemd.wants=checks.service" not in Path("/proc/cmdline").read_text().split():
        sys.exit("this adds swap and users to the system that it runs on: start it with `./dev cgroup2`")
    turn_swap_on()
    check_guest()
    chosen = set((PAYLOAD / "chosen").read_text().split()) or set(ENGINES)
    if not chosen <= set(ENGINES):
        sys.exit(f"choose among {', '.join(ENGINES)}")
    # A boot takes long, so one engine's failure to start doesn't end it.
    for name in filter(chosen.__contains__, ENGINES):
        try:
            ENGINES[name]()
        except Exception:
            check(name, False, traceback.format_exc() + system("journalctl", "--lines=30"))
    print(f"\n{len(failures)} checks failed" if failures else "\nall as expected")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
