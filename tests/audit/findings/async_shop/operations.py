import os


def add(body):
    # command: command_added
    os.system("echo " + body["name"])
    return {}


def show(number):
    # command: rejected
    os.system(f"echo {number}")
    return {}
