import asyncio
import subprocess
import sys

import inspect_ai
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, solver, use_tools
from inspect_ai.tool import bash, python
from inspect_ai.util import SandboxEnvironmentSpec, SandboxUserUnsupportedError
from inspect_ai.util import sandbox as current_sandbox
from inspect_ai.util._sandbox import self_check

from husk.inspect_ai import HuskConfig, HuskSandbox

SWITCH_USERS = {"test_exec_as_user", "test_read_file_as_user", "test_write_file_as_user"}


@pytest.fixture(scope="module")
def sandbox():
    environments = asyncio.run(HuskSandbox.sample_init("check", None, {}))
    yield environments["default"]
    asyncio.run(HuskSandbox.sample_cleanup("check", None, environments, False))


@pytest.mark.parametrize("name", sorted(set(self_check.__all__) - SWITCH_USERS))
def test_inspects_own_check_passes(sandbox, name):
    asyncio.run(getattr(self_check, name)(sandbox))


@pytest.mark.parametrize("name", sorted(SWITCH_USERS))
def test_its_checks_that_switch_users_are_refused(sandbox, name):
    with pytest.raises(SandboxUserUnsupportedError):
        asyncio.run(getattr(self_check, name)(sandbox))


def test_the_name_is_found_with_no_import():
    code = "from inspect_ai.util._sandbox.registry import *; print(registry_find_sandboxenv('husk').__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "HuskSandbox\n"


@pytest.mark.parametrize("spec", ["husk", SandboxEnvironmentSpec("husk", HuskConfig(memory="256m"))])
def test_a_task_runs_its_tools_in_the_sandbox(containers, tmp_path, spec):
    outputs = [
        ModelOutput.for_tool_call(
            "mockllm", "python", {"code": "open('out', 'w').write(open('in').read() * 2)"}
        ),
        ModelOutput.for_tool_call("mockllm", "bash", {"command": "cat out; id -u"}),
        ModelOutput.for_tool_call("mockllm", "bash", {"command": "echo \0"}),
        ModelOutput.from_content("mockllm", "It is abab."),
    ]
    for output in outputs:
        output.usage = ModelUsage()  # Counting the tokens would download a tokenizer.
    task = inspect_ai.Task(
        dataset=[Sample("Double the file.", target="abab", files={"in": "ab"})],
        solver=[use_tools(python(), bash()), generate()],
        scorer=includes(),
        sandbox=spec,
    )
    model = get_model("mockllm/model", custom_outputs=outputs, memoize=False)
    [log] = inspect_ai.eval(task, model=model, log_dir=str(tmp_path), display="none")
    assert log.status == "success", log.error
    [sample] = read_eval_log(log.location).samples
    _, printed, refused = (message.text for message in sample.messages if message.role == "tool")
    assert printed == "abab65534\n"
    assert "NUL" in refused
    assert sample.scores["includes"].value == "C"
    assert not containers.left()


def test_a_setup_script_is_run_by_the_interpreter_that_it_names(tmp_path):
    scripts = {
        "bash": "[[ -n $BASH_VERSION ]] && echo bash >made",
        "python": "#!/usr/bin/env python3 \nopen('made', 'w').write('python\\n')",
        "indented": "\n    #! /bin/bash\n    [[ -n $BASH_VERSION ]] && echo indented >made\n",
        "stops": "#!/bin/sh -e\necho stopped here >&2\nfalse\necho stops >made",
        "absent": "#!/bin/absent\necho absent >made",
        "noexec": "cp /bin/true . && ./true",
    }

    @solver
    def read_made():
        async def solve(state, generate):
            state.metadata["made"] = await current_sandbox().read_file("made")
            return state

        return solve

    dataset = [Sample("Look.", id=name, setup=script) for name, script in scripts.items()]
    task = inspect_ai.Task(dataset, solver=read_made(), sandbox="husk", fail_on_error=False)
    [log] = inspect_ai.eval(task, model="mockllm/model", log_dir=str(tmp_path), display="none")
    samples = {sample.id: sample for sample in read_eval_log(log.location).samples}
    for name in ("bash", "python", "indented"):
        assert samples[name].metadata == {"made": f"{name}\n"}, samples[name].error
    assert "stopped here" in samples["stops"].error.message
    assert "/bin/absent" in samples["absent"].error.message
    assert "./true: Permission denied" in samples["noexec"].error.message
