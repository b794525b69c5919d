"""Calls C through the C half of ctypes. The Python half would add to the time that each job takes."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def import_unseen(name: str) -> "Any":
    """Leaves no trace in sys.modules, where it would hide a job's own file of that name."""
    known = set(sys.modules)
    module = __import__(name)
    for added in sys.modules.keys() - known:
        del sys.modules[added]
    return module


ctypes = import_unseen("_ctypes")


def _pointer_type(**more: object) -> "Any":
    return type(ctypes.CFuncPtr)("function", (ctypes.CFuncPtr,), {"_flags_": ctypes.FUNCFLAG_CDECL, **more})


Word: "Any" = type(ctypes._SimpleCData)("Word", (ctypes._SimpleCData,), {"_type_": "l"})
_Function = _pointer_type()


def function(name: str) -> "Any":
    """One of the C library's, which returns an int."""
    return _Function(ctypes.dlsym(ctypes.dlopen(None), name))


def python_function(name: str) -> "Any":
    """One of CPython's, which needs the GIL and returns an address."""
    kind = _pointer_type(_flags_=ctypes.FUNCFLAG_CDECL | ctypes.FUNCFLAG_PYTHONAPI, _restype_=Word)
    return kind(ctypes.dlsym(ctypes.dlopen(None), name))


def callback(action: "Any") -> "Any":
    """A C function that calls `action` with no arguments, for as long as the returned object lives."""
    return _pointer_type(_argtypes_=(), _restype_=None)(action)
