"""Runs in a base image, and describes its Python so that the host's pip can choose wheels for it."""

from __future__ import annotations

import json
import os
import platform
import sys
import sysconfig

OLD_NAMES = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


def platform_families() -> list[str]:
    """The best first."""
    if "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or ""):
        return ["musllinux_1_2", "musllinux_1_1", "linux"]
    glibc = os.confstr("CS_GNU_LIBC_VERSION") or ""
    families = []
    for minor in range(int(glibc.split(".")[1]), 4, -1):
        families.append(f"manylinux_2_{minor}")
        if minor in OLD_NAMES:
            families.append(OLD_NAMES[minor])
    return [*families, "linux"]


def main() -> None:
    major, minor, micro = sys.version_info[:3]
    target = {
        "version": f"{major}.{minor}.{micro}",
        "abi": f"cp{major}{minor}{sys.abiflags}",
        "platforms": [f"{family}_{platform.machine()}" for family in platform_families()],
        "markers": {
            "implementation_name": sys.implementation.name,
            "implementation_version": platform.python_version(),
            "os_name": os.name,
            "platform_machine": platform.machine(),
            "platform_python_implementation": platform.python_implementation(),
            "platform_release": platform.release(),
            "platform_system": platform.system(),
            "platform_version": platform.version(),
            "python_full_version": platform.python_version(),
            "python_version": f"{major}.{minor}",
            "sys_platform": sys.platform,
        },
    }
    print("target", json.dumps(target))
