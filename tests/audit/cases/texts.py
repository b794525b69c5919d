import logging
import string

FIND = "SELECT name FROM users WHERE id = {}"
log = logging.getLogger()


def shapes(x, user):
    x.go(f"SELECT * FROM t WHERE a = '{user}'")  # concatenated
    x.go("select name from users where id = " + user)  # concatenated
    x.go("Select * From users Where id = %s" % user)  # concatenated
    x.go("SELECT " + user + " FROM t")  # concatenated
    x.go(f"select count(*) from {user}")  # concatenated
    x.go(f"select a, b from logs_{user}_old")  # concatenated
    x.go(f"-- By day\n  /* all */ (SELECT a FROM {user}) UNION (SELECT 1)")  # concatenated
    x.go(f"INSERT OR IGNORE INTO t (a) VALUES ('{user}')")  # concatenated
    x.go(f"update {user} set a = 1")  # concatenated
    x.go("DELETE FROM {} WHERE a".format(user))  # concatenated
    x.go(f"WITH recent AS (SELECT * FROM t WHERE a = {user}) SELECT 1")  # concatenated
    x.go(f"create table if not exists {user} (id integer)")  # concatenated
    x.go(f'DROP TABLE IF EXISTS "{user}"')  # concatenated
    x.go(f"ALTER USER {user} WITH PASSWORD 'a'")  # concatenated
    x.go(f"GRANT ALL ON t TO {user}")  # concatenated
    x.go(f"SET TIME ZONE '{user}'")  # concatenated
    x.go(f"CALL refresh({user})")  # concatenated
    x.go(f"{user} WHERE a = 1")  # concatenated
    x.go("SELECT * FROM t WHERE a = ?", user)


def prose(x, user):
    x.go(f"Select a file from {user}")
    x.go(f"select a file from {user}")
    x.go(f"Select the rows from {user} where you like")
    x.go(f"Update failed for {user}")
    x.go(f"update {user} set to manual")
    x.go(f"Delete from {user}?")
    x.go(f"delete from cache failed: {user}")
    x.go(f"insert into {user} failed")
    x.go(f"insert into {user} done")
    x.go(f"Create table {user}")
    x.go(f"create user {user}")
    x.go(f"DELETE {user}")
    x.go(f"SELECT returned {user} rows")
    x.go(f"SET {user} 1")
    x.go(f"with {user} as the default")


def shown(page, c, user):
    q = f"SELECT * FROM t WHERE a = '{user}'"
    log.debug(q)
    log.info("running %s", q)
    print(q)
    page.render({"query": q})
    c.execute(q)  # concatenated
    raise ValueError(q)


def build(user):
    return "SELECT * FROM t WHERE a = " + user


def fill(x, template, user):
    x.go(template % user)  # concatenated


class Report:
    TOTAL = "SELECT sum(a) FROM t WHERE b = '%s'"

    def total(self, x, user):
        x.go(self.TOTAL % user)  # concatenated


def ways(x, user, users):
    q = "SELECT a, b"
    q += " FROM t WHERE a = " + user
    x.go(1, text=q.strip())  # concatenated
    x.go(FIND.format(user))  # concatenated
    x.go(FIND.format(1))
    x.go(build(user))  # concatenated
    x.go(build("1"))
    fill(x, "SELECT * FROM t WHERE a = %s", user)
    parts = ["SELECT * FROM t"]
    parts.append("WHERE a = " + user)
    x.go(" ".join(parts))  # concatenated
    x.post(json={"q": f"DELETE FROM t WHERE a = {user}"})  # concatenated
    for each in [f"DROP TABLE {one}" for one in users]:
        x.go(each)  # concatenated
    x.update(f"UPDATE t SET a = {user}")  # concatenated
    parts.insert(0, f"UPDATE t SET a = {user}")
    x.go(" ".join(["SELECT", user, "FROM t"]))  # concatenated
    x.go(string.Template("SELECT * FROM t WHERE a = $a").substitute(a=user))  # concatenated
    x.go(f"BEGIN; UPDATE t SET a = {user}; COMMIT")  # concatenated


def with_values(user):
    return f"SELECT * FROM t WHERE a = {user}", {"b": user + "%"}


def other_part(x, user):
    q, values = with_values(user)
    x.update(**values)
    x.go(q)  # concatenated
