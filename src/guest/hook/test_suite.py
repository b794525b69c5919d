"""Judges a test that is more than plain asserts."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hook.test import Trial


class Suite:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._code = compile(trial.source, trial.path, "exec", dont_inherit=True, optimize=0)

    def run(self) -> None:
        exec(self._code, vars(self._trial.module))
