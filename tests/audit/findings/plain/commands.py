import os
import shlex
import subprocess


def vulnerable(word):
    # command: command_added validated
    return subprocess.run(f"echo {word} | cat", shell=True, capture_output=True).stdout


def safe(word):
    # command: bound
    return subprocess.check_output(["echo", word])


def escaped(word):
    # command: neutralised
    return os.system("echo " + shlex.quote(word))


def half_fixed(first, second):
    # command: command_added validated
    return os.popen(f"echo {shlex.quote(first)} '{second}'").read()


def shell_in_a_list(word):
    # command: command_added validated
    return subprocess.check_output(["sh", "-c", "echo " + word])


def quoted_inside_quotes(word):
    # command: command_added needs_review
    return os.system(f'echo "{shlex.quote(word)}"')


def run(command):
    # command: command_added validated
    return subprocess.check_output(command, shell=True)


def greet(name):
    return run("echo hello " + name)
