"""The container's counters, from cgroup v2 or v1. Each is None where the runtime doesn't show it."""

from __future__ import annotations

from supervisor import paths


def _read(v2: bytes, v1: bytes) -> list[bytes]:
    return paths.read_again(b"/sys/fs/cgroup/" + v2, b"/sys/fs/cgroup/" + v1).split()


def _entry(words: list[bytes], key: bytes) -> int | None:
    return int(words[words.index(key) + 1]) if key in words else None


def cpu_time() -> float | None:
    words = _read(b"cpu.stat", b"cpuacct/cpuacct.usage")
    if len(words) == 1:
        return int(words[0]) / 1e9
    return None if (used := _entry(words, b"usage_usec")) is None else used / 1e6


def oom_kills() -> int | None:
    return _entry(_read(b"memory.events", b"memory/memory.oom_control"), b"oom_kill")


def forks_refused() -> int | None:
    return _entry(_read(b"pids.events", b"pids/pids.events"), b"max")


def is_thrashing() -> bool:
    """The memory is full, and either pages of files keep being read again, or there is no room for them."""
    limit = _read(b"memory.max", b"memory/memory.limit_in_bytes")
    used = _read(b"memory.current", b"memory/memory.usage_in_bytes")
    if not (limit and used and limit[0].isdigit()) or int(used[0]) < 0.95 * int(limit[0]):
        return False
    counts = _read(b"memory.stat", b"memory/memory.stat")
    files = sum(_entry(counts, key) or 0 for key in (b"active_file", b"inactive_file"))
    again = _entry(counts, b"workingset_refault_file") or _entry(counts, b"workingset_refault") or 0
    return again > 1000 or files < 0.02 * int(limit[0])
