# src/guest/constants.cpp writes this module from the host's own values.

# The types of frames.
SURVEY: int
PREPARE: int
FOLDER: int
GO: int
INPUT: int
INPUT_FILE: int
STOP: int
SESSION: int
CODE: int
CELL: int
EXEC: int
READ: int
WRITE: int
LIST: int
FILE: int
DATA: int
FACTS: int
READY: int
OUT: int
ERR: int
CREDIT: int
CALL: int
HINTS: int
EXIT: int
SKIPPED: int
DONE: int
SHOWN: int
LISTING: int
RESTARTING: int
FAILURE: int

SCRIPT_ID: int
TEMPLATE_IN_FILTER: int
MAX_DEPTH: int
MAX_PATH: int
MAX_LISTING: int
INTERRUPTS: int
