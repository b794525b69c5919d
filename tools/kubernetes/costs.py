"""What the caller and the cluster's programs use, from /proc."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path

PROGRAMS = ("husk", "kubectl", "kube-apiserver", "kubelet", "containerd", "containerd-shim")


def usage(caller: int) -> tuple[Counter[str], Counter[str]]:
    """By program: the ticks of CPU so far, and the KiB of memory that the smallest process doesn't share."""
    ticks: Counter[str] = Counter()
    memory: Counter[str] = Counter()
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            name, _, rest = (folder / "stat").read_text().partition("(")[2].rpartition(") ")
            fields = rest.split()
            ours = caller in (int(folder.name), int(fields[1]))
            if name in PROGRAMS and (ours or ":/husk-k8s-" in (folder / "cgroup").read_text()):
                ticks[name] += int(fields[11]) + int(fields[12])
                own = int((folder / "status").read_text().partition("RssAnon:")[2].split()[0])
                memory[name] = min(memory[name] or own, own)
        except (OSError, IndexError):
            continue  # It has ended.
    return ticks, memory


def report(ticks: Counter[str], jobs: int, memory: Counter[str]) -> str:
    each = (f"{name} {1000 * ticks[name] / os.sysconf('SC_CLK_TCK') / jobs:.2f}" for name in PROGRAMS)
    return f"ms of CPU for a job: {', '.join(each)}\nMiB for a kubectl: {memory['kubectl'] / 1024:.0f}"
