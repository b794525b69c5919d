"""A comment that is a verdict says what the scan has to report on its line. No other line may be a site."""

from contextlib import suppress


def splices(c, user):
    c.execute("SELECT ?", (user,))  # parameterized
    c.execute("SELECT " + user)  # concatenated
    c.execute("SELECT %s" % user)  # concatenated
    c.execute("SELECT {}".format(user))  # concatenated
    c.execute(f"SELECT {user}")  # concatenated
    c.execute(f"SELECT {1:{user}}")  # concatenated
    c.execute(" ".join(["SELECT", user]))  # concatenated
    c.execute("SELECT x".replace("x", user))  # concatenated
    c.execute("SELECT %(a)s" % {"a": user})  # concatenated
    c.execute(2 * user)  # uncertain
    c.execute(user)  # uncertain
    c.execute("SELECT 1 -- # husk: ignore")  # parameterized
    c.execute("SELECT " + user)  # husk: ignore


def branches(c, user):
    q = "SELECT 1"
    c.execute(q)  # parameterized
    if user:
        q += user
        return
    c.execute(q + (" ASC" if user else " DESC"))  # parameterized
    q += user
    c.execute(q)  # concatenated
    if user:
        q = "SELECT 2"
    c.execute(q)  # concatenated
    q = "SELECT 3"
    c.execute(q)  # parameterized


def loops(c, user):
    q = r = "SELECT 1"
    for _ in user:
        c.execute(q)  # concatenated
        q = r
        r = "SELECT " + user
    q = "SELECT 1"
    while user:
        q = user
        if user:
            break
        q = "SELECT 2"
    c.execute(q)  # uncertain
    for q in ("SELECT 1", "SELECT 2"):
        c.execute(q)  # parameterized


def exceptions(c, user):
    try:
        q = "SELECT " + user
        user.check()
        q = "SELECT 1"
    except ValueError:
        c.execute(q)  # concatenated
    else:
        c.execute(q)  # parameterized
    finally:
        c.execute(q)  # concatenated
    with suppress(ValueError):
        q = "SELECT 1"
    c.execute(q)  # concatenated


def walrus(c, user):
    q = "SELECT 1"
    if user and (q := "SELECT " + user):
        pass
    c.execute(q)  # concatenated
    r = "SELECT 1"
    later = ((r := "SELECT " + each) for each in user)
    r = "SELECT 2"
    list(later)
    c.execute(r)  # concatenated


def placeholders(c, ids):
    c.execute("SELECT %s" % ",".join("?" * len(ids)), ids)  # parameterized
    c.execute("SELECT %s" % ",".join(["%s"] * len(ids)), ids)  # parameterized
    c.execute("SELECT " + ",".join(f"${i + 1}" for i, _ in enumerate(ids)))  # parameterized
    c.execute("SELECT " + ",".join(f"{v}" for _, v in enumerate(ids)))  # concatenated
    row = {"a": ids, "b": 1}
    c.execute("SELECT " + ",".join(row))  # parameterized
    c.execute("SELECT " + ",".join(row.values()))  # concatenated
    c.execute("SELECT " + {"a": "x", "b": "y"}.get(ids, "z"))  # parameterized
    c.execute("SELECT " + {"a": "x", "b": "y"}.get(ids, ids))  # concatenated


def lists(c, user, fill):
    parts = ["SELECT 1"]
    parts.append("WHERE x = ?")
    c.execute(" ".join(parts))  # parameterized
    parts.append(user)
    c.execute(" ".join(parts))  # concatenated
    aliased = ["SELECT 1"]
    other = aliased
    other.append(user)
    c.execute(" ".join(aliased))  # uncertain
    passed = ["SELECT 1"]
    fill(passed)
    c.execute(" ".join(passed))  # uncertain
    a = b = ["SELECT 1"]
    b.append(user)
    c.execute(" ".join(a))  # uncertain
    nested = {"k": ["SELECT 1"]}
    nested["k"].append(user)
    c.execute(" ".join(nested["k"]))  # uncertain
    keyed = {"a": 1}
    keyed[user] = 1
    c.execute("SELECT " + ",".join(keyed))  # uncertain


def closures(c, user):
    q = "SELECT 1"
    parts = ["SELECT 1"]

    def change():
        nonlocal q
        q = "SELECT " + user
        parts.append(user)

    change()
    c.execute(q)  # concatenated
    c.execute(" ".join(parts))  # uncertain
    late = "SELECT 1"
    run = lambda: c.execute(late)  # concatenated
    late = "SELECT " + user
    run()


def keys_apart_from_values(c, request):
    filters = {"name": "%" + request.args["q"] + input()}
    c.execute("SELECT " + ",".join({"name": "%" + input()}))  # parameterized
    filters.update(request.args)
    c.execute("SELECT " + " AND ".join(f"{k} = ?" for k in filters))  # concatenated


def remainder(c, user):
    for i in range(2):
        c.execute("SELECT " + i % 2 * user)  # concatenated


def iterators(c, ids, user):
    c.execute("SELECT " + ",".join(map(lambda _: "?", ids)))  # parameterized
    c.execute("SELECT " + ",".join(map(lambda each: each, ids)))  # concatenated
    c.execute("SELECT " + ",".join(map(str, (1, 2))))  # parameterized
    c.execute("SELECT " + ",".join(map(str, ids)))  # concatenated
    c.execute("SELECT " + ",".join(filter(None, ["a", "b" if user else ""])))  # parameterized
    c.execute("SELECT " + ",".join(filter(None, ["a", user])))  # concatenated
    c.execute("SELECT " + ",".join(f"{k} = ?" for k, _ in zip(("a", "b"), ids)))  # parameterized
    c.execute("SELECT " + ",".join(f"{v} = ?" for _, v in zip(("a", "b"), ids)))  # concatenated
    c.execute("SELECT " + ",".join(f"{v} = ?" for _, v in zip(*ids, ("a", "b"))))  # concatenated


def with_parameters(column, value):
    if value:
        return f"SELECT * FROM t WHERE {column} = ?", [value]
    return "SELECT * FROM t", []


def pairs(c, user):
    q, values = with_parameters("a", user)
    c.execute(q, values)  # parameterized
    c.execute("SELECT " + values[0])  # concatenated
    q, values = with_parameters(user, 1)
    c.execute(q, values)  # concatenated
