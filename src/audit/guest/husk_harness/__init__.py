"""The harness of `husk confirm`. It records, and the host judges.

One process takes the host's findings in turn. It forks to start the application, and keeps that process for
every finding that starts the same way. That forks for each entry, which is a function or script that may lead
to the flagged line, and again for each trial, which calls the entry once with one choice of inputs. Files are
put back after each. So no trial or finding sees what another did, and a hang or a crash costs one trial.

A search looks for controls: benign inputs that reach the flagged call. Each control is then run again with
the host's probes in each of its inputs. Last, the call's text is followed back through the source, for what
no probe tried.
"""
