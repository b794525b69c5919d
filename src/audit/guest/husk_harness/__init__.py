"""The harness of `husk confirm`. It records, and the host judges.

One process serves a finding. It forks for each entry, which is a function or script that may lead to the
flagged line, and that process imports the code. It forks again for each trial, which calls the entry once
with one choice of inputs. So no trial sees another's memory, and a hang or a crash costs one trial.

A search looks for controls: benign inputs that reach the flagged call. Each control is then run again with
each of the host's probes in each of its inputs.
"""
