"""Calls a function, a view or a script as its real callers would."""
