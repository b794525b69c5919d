"""Runs `print('hi')` in the other sandbox that each line of stdin names, and answers with the output.

Each gets husk's image and no network, and is told to install nothing.
"""

import logging
import sys

import epicbox
from llm_sandbox import SandboxSession
from llm_sandbox.pool import PoolConfig, create_pool_manager

CODE = "print('hi')"
# llm-sandbox's pool looks for Python where its own set-up, which needs a network, would have put it.
START = (
    "mkdir -p /sandbox/.sandbox-venv/bin; ln -s /usr/bin/python3 /sandbox/.sandbox-venv/bin/python; exec sh"
)
SETTINGS = {
    "lang": "python",
    "image": "husk-python",
    "keep_template": True,
    "skip_environment_setup": True,
    # Without a stop signal that its first process obeys, each container would take 10 s to end.
    "runtime_configs": {"network_mode": "none", "command": ["sh", "-c", START], "stop_signal": "SIGKILL"},
}


def llm_sandbox(**settings):
    with SandboxSession(**settings) as session:
        return session.run(CODE).stdout


def run_epicbox():
    files = [{"name": "main.py", "content": CODE.encode()}]
    return epicbox.run("python", "python3 main.py", files=files)["stdout"].decode()


logging.disable()
epicbox.configure(profiles=[epicbox.Profile("python", "husk-python")])
with create_pool_manager(config=PoolConfig(min_pool_size=1, max_pool_size=1), **SETTINGS) as pool:
    sides = {
        "llm-sandbox": lambda: llm_sandbox(**SETTINGS),
        "llm-sandbox, pool": lambda: llm_sandbox(lang="python", pool=pool),
        "epicbox": run_epicbox,
    }
    for line in sys.stdin:
        try:
            print(sides[line.strip()]().strip(), flush=True)
        except Exception as error:
            print(ascii(error), flush=True)
