from __future__ import annotations

from typing import TYPE_CHECKING

from . import _native
from ._calls import wait
from .options import Code, ProveOptions, RunOptions, with_variables
from .results import Proof, Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


def detonate(code: Code, **options: Unpack[RunOptions]) -> Result:
    """Runs Python's source, or the script at a pathlib.Path, in a new container that is gone afterwards.

        detonate("print(input())", input="hi", timeout=2, memory="512m").stdout  # "hi\\n"

    Whatever the script does gives a Result. An Error means that husk itself failed. Ctrl-C ends the run.

    Limits: timeout (10 s), memory ("256m"), cpus (1), pids (64), tmp_size, cpu_time, max_output ("8m").
    In: input, args, env, files, test. Out: collect_files, out_dir, on_stdout, on_stderr, observe.
    Where: image, engine, runtime, kubernetes_namespace. husk.options.RunOptions has them all.
    """
    return wait(lambda call: _native.detonate(call, code, with_variables(options)), options)


def prove(**options: Unpack[ProveOptions]) -> Proof:
    """Attacks the sandbox, harmlessly, on this engine, runtime and image, and says which claims held.

    It takes some seconds. The options are those of a container, and a timeout for each attack.
    """
    return wait(lambda call: _native.prove(call, with_variables(options)))
