"""Records the data that pickle, marshal and PyYAML load. Each then runs for real, and fails on a probe."""

from __future__ import annotations

import contextlib
import dis
import functools
import io
import itertools
import marshal
import sys
from typing import Any

from .. import importing, inputs, plan, recorder

_SHOWN = 4096


def _is_watched() -> bool:
    """Python's own use of them, for bytecode and between processes, is no concern."""
    if plan.CLASS != "deserialization" or not recorder.is_on():
        return False
    callers = (frame.f_code.co_filename for frame in itertools.islice(recorder.frames(), 1))
    return not any("importlib" in name or "/multiprocessing/" in name for name in callers)


def _record(api: str, data: Any, restricted: bool = False) -> contextlib.AbstractContextManager[None]:
    text = data if isinstance(data, str) else bytes(data).decode("latin-1")
    return recorder.call("deserialization", api, text[:_SHOWN], restricted=restricted)


def _wrap(module: Any) -> None:
    loads, load = module.loads, module.load

    def recorded_loads(data: Any, /, **options: Any) -> Any:
        if not _is_watched() or isinstance(data, str):
            return loads(data, **options)
        with _record(f"{module.__name__}.loads", data):
            # marshal takes the letters of a made-up value for huge lengths.
            if module is marshal and (inputs.probe or inputs.slots_in(bytes(data).decode("latin-1"))):
                raise ValueError("bad marshal data")
            return loads(data, **options)

    def recorded_load(file: Any, **options: Any) -> Any:
        if not _is_watched():
            return load(file, **options)
        return (
            recorded_loads(_peek(file), **options)
            if module is marshal
            else module.Unpickler(file, **options).load()
        )

    vars(module).update(loads=recorded_loads, load=recorded_load)


def _peek(file: Any) -> Any:
    """What is left in the file, which stays there if the file allows that."""
    data = file.read()
    with contextlib.suppress(Exception):
        file.seek(-len(data), io.SEEK_CUR)
    return data


def _only_raises(method: Any) -> bool:
    """Probes name classes that don't exist, so they say nothing of those that a list lets through."""
    code = getattr(method, "__code__", None)
    return code is not None and not any("RETURN" in step.opname for step in dis.get_instructions(code))


def _recording(real: Any) -> type:
    class Unpickler(real):  # type: ignore[misc]
        def __init__(self, file: Any, **options: Any) -> None:
            self._shown = _peek(file) if _is_watched() else None
            is_rewound = self._shown is None or getattr(file, "seekable", bool)()
            super().__init__(file if is_rewound else io.BytesIO(self._shown or b""), **options)

        def load(self) -> Any:
            if self._shown is None:
                return super().load()
            with _record("pickle.Unpickler", self._shown, _only_raises(self.find_class)):
                return super().load()

    return Unpickler


def _adapt_pickle(pickle: Any) -> None:
    pickle.Unpickler = _recording(pickle.Unpickler)
    _wrap(pickle)


def _adapt_yaml(yaml: Any) -> None:
    def recorded(real: Any, stream: Any, *given: Any, **options: Any) -> Any:
        if not _is_watched():
            return real(stream, *given, **options)
        data = stream.read() if hasattr(stream, "read") else stream
        loader = next(iter(given), options.get("Loader")) or getattr(yaml, "FullLoader", yaml.Loader)
        builds = any("python/object/" in str(tag) for tag in loader.yaml_multi_constructors)
        with _record(f"yaml.{real.__name__} with {loader.__name__}", data, not builds):
            loaded = real(data, *given, **options)
            return iter(list(loaded)) if real.__name__ == "load_all" else loaded

    # safe_load(), unsafe_load() and the others are written on top of these.
    vars(yaml).update(
        {name: functools.partial(recorded, getattr(yaml, name)) for name in ("load", "load_all")}
    )


def install() -> None:
    _wrap(marshal)
    if "pickle" in sys.modules:
        _adapt_pickle(sys.modules["pickle"])
    importing.after_import("pickle", _adapt_pickle)
    importing.after_import("yaml", _adapt_yaml)
