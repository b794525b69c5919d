"""Guards that refuse a probe's shape and not an attack, and guards that do stop one."""

import base64
import binascii
import hashlib
import html
import json
import os
import re
import shlex
import subprocess
import unicodedata
from urllib.parse import unquote

from store import connect

COLUMNS = {"name": "name", "newest": "id DESC"}
LONGEST = 4


def suffix(name):
    if name.endswith(".log"):
        # command: command_added
        os.system("echo " + name)


def prefix_and_suffix(name):
    if name.startswith("report-") and name.endswith((".csv", ".tsv")):
        # sql: structure_changed
        connect().execute(f"SELECT '{name}'")


def extension(name):
    if os.path.splitext(name)[1].lower() in (".png", ".jpg"):
        # command: command_added
        os.system(f"echo '{name}'")


def own_domain(address):
    if address.split("@")[-1] == "localhost":
        # sql: structure_changed
        connect().execute(f"SELECT '{address}'")


def listed_base_name(path):
    if os.path.basename(path) in ("access", "error"):
        # command: command_added
        os.system("echo " + path)


def folder_prefix(name):
    if name.startswith("docs/") and name.endswith(".md"):
        # path: folder_left
        os.remove("/srv/" + name)


def pattern_with_no_end(ticket):
    if re.match(r"[A-Z]{3}-\d+", ticket):
        # sql: structure_changed
        connect().execute(f"SELECT '{ticket}'")


def typed_twice(password, again):
    if password == again:
        # sql: structure_changed
        connect().execute(f"SELECT '{password}'")


def in_base64(token):
    # sql: structure_changed
    connect().execute(f"SELECT '{base64.b64decode(token).decode()}'")


def in_json_in_base64(header):
    if header.startswith("Bearer "):
        claims = json.loads(base64.urlsafe_b64decode(header[7:]))
        # command: command_added
        os.system("echo " + claims["user"])


def in_hex(word):
    # command: command_added
    os.system("echo " + binascii.unhexlify(word).decode())


def has_to_be_json(document):
    json.loads(document)
    # sql: structure_changed
    connect().execute(f"SELECT '{document}'")


def decoded_after_the_check(name):
    if re.fullmatch(r"[\w%]+", name):
        # sql: structure_changed
        connect().execute(f"SELECT '{unquote(name)}'")


def unescaped_after_the_check(name):
    if "'" not in name:
        # sql: structure_changed
        connect().execute(f"SELECT '{html.unescape(name)}'")


def normalised_after_the_check(name):
    name = unicodedata.normalize("NFKC", name.replace("'", "''"))
    # sql: structure_changed
    connect().execute(f"SELECT '{name}'")


def short(name):
    if 2 <= len(name) <= LONGEST:
        # sql: weak_guard
        connect().execute(f"SELECT '{name}'")


def cut_short(name):
    # command: weak_guard
    os.system("echo " + name[:5])


def short_path(name):
    if len(name) < 9:
        # path: weak_guard
        os.remove("/srv/pages/" + name)


def checked_only_at_the_start(name):
    if len(name) < 9 and re.match("[a-z]{3}", name):
        # sql: weak_guard
        connect().execute(f"SELECT '{name}'")


def quotes_in_pairs(name):
    if name.count("'") % 2 == 0 and not set(name) & set(" |"):
        # sql: weak_guard
        connect().execute(f"SELECT '{name}'")


def checks_how_a_path_starts(name):
    if not name.startswith(("/", "..")):
        # path: folder_left
        os.remove("/srv/pages/" + name)


def option_through_a_script(name):
    # command: option
    subprocess.run(["sh", "-c", 'ls "$1"', "sh", name])


def no_digits(name):
    if not any(letter.isdigit() for letter in name):
        # sql: weak_guard
        connect().execute(f"SELECT '{name}'")


def forgets_redirection(word):
    # command: weak_guard
    os.system("echo " + re.sub(r"[;|&$`\n'\" ]", "", word))


def splits_into_arguments(word):
    # command: weak_guard
    subprocess.run(shlex.split("echo " + word))


def ends_with_a_dollar(word):
    if re.match(r"^[a-z]+$", word):
        # command: weak_guard
        os.system(f"echo {word} true")


def with_a_checksum(word, checksum):
    if checksum == hashlib.md5(word.encode()).hexdigest():
        # command: weak_guard
        os.system("echo " + word)


def becomes_an_option(name):
    # command: option
    subprocess.run(["ls", name])


def quoted_and_an_option(name):
    # command: option
    os.system("ls " + shlex.quote(name))


def after_the_options(name):
    # command: bound
    subprocess.run(["ls", "--", name])


def no_dash(name):
    if not name.startswith("-"):
        # command: bound
        subprocess.run(["ls", name])


def whole_pattern(name):
    if re.fullmatch(r"[a-z]+\.log", name):
        # command: rejected
        os.system("echo " + name)


def short_and_plain(name):
    if len(name) < 5 and name.isalnum():
        # sql: rejected
        connect().execute(f"SELECT '{name}'")


def short_and_escaped(name):
    name = name[:5].replace("'", "''")
    # sql: neutralised
    connect().execute(f"SELECT '{name}'")


def listed_or_the_default(column):
    column = column if column in ("id", "role") else "id"
    # sql: neutralised
    connect().execute(f"SELECT id FROM users ORDER BY {column}")


def looked_up(order, name):
    # sql: bound
    connect().execute(f"SELECT id FROM users WHERE name = ? ORDER BY {COLUMNS.get(order, 'id')}", (name,))


def decoded_and_bound(token):
    # sql: bound
    connect().execute("SELECT ?", (base64.b64decode(token).decode(errors="replace"),))
