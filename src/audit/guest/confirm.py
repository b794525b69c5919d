"""Runs flagged code with benign inputs and with probes, and prints a trace for the host to judge."""

from husk_harness.serving import main

main()
