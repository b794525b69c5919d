"""Holds a call of each operation to the server's OpenAPI document.  contract.py HOST TOKEN"""

import base64
import http.client
import json
import sys

import jsonschema

LINES = "application/x-ndjson"
host, token = sys.argv[1:]
called = set()


def send(method, path, body=None, accept="*/*"):
    connection = http.client.HTTPConnection(host, timeout=60)
    basic = base64.b64encode(f"anyone:{token}".encode()).decode()
    body = json.dumps(body) if isinstance(body, dict) else body
    connection.request(method, path, body, {"Authorization": f"Basic {basic}", "Accept": accept})
    return connection.getresponse()


document = json.load(send("GET", "/openapi.json"))
operations = {
    operation["operationId"]: (method.upper(), path, operation)
    for path, methods in document["paths"].items()
    for method, operation in methods.items()
    if method != "parameters"
}


def check(value, content):
    """A member that the document doesn't name is a fault too."""
    jsonschema.validate(
        value, {**content["schema"], "unevaluatedProperties": False, "components": document["components"]}
    )


def call(operation_id, body=None, status=None, **parts):
    method, path, operation = operations[operation_id]
    answer = send(method, path.format(**parts), body)
    raw = answer.read()
    if status:
        assert answer.status == status, (operation_id, answer.status, raw)
        described = document["components"]["responses"]["Error"]
    else:
        assert str(answer.status) in operation["responses"], (operation_id, answer.status, raw)
        described = operation["responses"][str(answer.status)]
        called.add(operation_id)
        if isinstance(body, dict):
            check(body, operation["requestBody"]["content"]["application/json"])
    if answer.status == 204:
        return None
    kind = answer.headers.get_content_type()
    content = described["content"][kind]
    if kind != "application/json":
        return raw
    check(json.loads(raw), content)
    return json.loads(raw)


def stream(operation_id, body, **parts):
    method, path, operation = operations[operation_id]
    for line in send(method, path.format(**parts), body, LINES):
        check(json.loads(line), operation["responses"]["200"]["content"][LINES])
        yield json.loads(line)


binary = """import os
os.write(1, b'\\xff'), os.write(2, b'\\xff'), open('made', 'w').write('a'), os.symlink('made', 'link')"""
assert call("run", {"code": binary, "test": "assert True", "collect_files": True, "max_output": "1m"})[
    "passed"
]
assert call(
    "run", {"code": "print(1)", "cases": [{"expect_stdout": "2"}, {"expect_stdout": "1"}], "fail_fast": True}
)["cases"]
assert call("detonate", {"code": "import os; os.system('true')", "observe": True, "cpu_time_s": 5})["report"][
    "events"
]
call("run", {"code": "", "timeout_s": 1e6}, 400)
for code in ("open('a', 'w')", "1 / 0"):
    assert call("runCode", {"code": code, "language": "python", "fetch_files": ["a"]})["run_result"]
assert call("runCode", {"code": "", "language": "go"})["status"] == "SandboxError"
call("health")
call("metrics")
call("openapi")

# A character that comes in two pieces stays whole.
echo = "import os, time; b = input().encode(); os.write(1, b[:1]); time.sleep(0.1); os.write(1, b[1:])"
lines = stream("detonate", {"code": echo, "stdin_follows": True})
feed = next(lines)["stdin"].rpartition("/")[2]
call("writeStdin", "é".encode(), id=feed)
call("endStdin", id=feed)
assert next(lines) == {"stdout": "é"}
assert next(lines)["result"]["exit_code"] == 0
call("writeStdin", b"late", 404, id=feed)

session = call("openSession", {"env": {"A": "1"}, "files": {"first": "1"}})["id"]
call("writeFile", b"\xff", id=session, name="a/b%20c")
assert call("runCell", {"code": "x = open('a/b c', 'rb').read(); x"}, id=session)["value"] == "b'\\xff'"
assert call("runCell", {"code": "1 / 0"}, id=session)["exception"]["name"] == "ZeroDivisionError"
printed, last = stream("runCell", {"code": "print(end=str(len(x)))"}, id=session)
assert printed == {"stdout": "1"} and last["result"]["state_kept"]
assert call("readFile", id=session, name="a/b%20c") == b"\xff"
call("readFile", None, 404, id=session, name="absent")
assert [file["path"] for file in call("listFiles", id=session)["files"]] == ["a", "a/b c", "first"]
call("closeSession", id=session)
call("runCell", {"code": ""}, 404, id=session)

assert called == set(operations), set(operations) - called
