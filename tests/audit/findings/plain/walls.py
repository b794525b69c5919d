# command: no_call
import os
import subprocess
import sys
import time

from store import connect

ACCOUNTS = {}


def hangs(word):
    time.sleep(60)
    # command: timeout
    os.system("echo " + word)


def crashes(word):
    os.abort()
    # command: crash
    os.system("echo " + word)


def never_runs(word):
    if len(word) == 1000:
        # command: line_not_reached
        os.system("echo " + word)


def needs_data(account, word):
    level = ACCOUNTS[account]
    # command: needs_data
    os.system(f"echo {level} {word}")


def lacks_a_package(word):
    import a_package_that_is_missing

    # command: import_error
    os.system(f"echo {a_package_that_is_missing} {word}")


def goes_elsewhere(text):
    # command: no_sink
    return print(text)


def another_language(word):
    # command: unparsed_language
    subprocess.run([sys.executable, "-c", f"print('{word}')"])


def masked(column):
    db = connect()
    db.execute(f"SELECT * FROM {column}")
    # sql: masked
    db.execute(f"SELECT count(*) FROM {column}")


def untaken_branch(name):
    query = "SELECT id FROM users"
    if len(name) == 1000:
        query += f" WHERE name = '{name}'"
    # sql: line_not_reached
    connect().execute(query)


def wider_folder(name):
    path = os.path.realpath(os.path.join("/srv/site/pages", name))
    if path.startswith("/srv/site/"):
        # path: wider_folder
        os.remove(path)


# sql: stale_line
# The flagged statement has moved.


def calls_too_often(db, name):
    for _ in range(2000):
        # sql: too_many_calls
        db.execute("SELECT ?", [name])
