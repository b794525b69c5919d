import json
import os
import re
import sqlite3
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, unquote, urlparse


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlparse(self.path)
        query = parse_qs(url.query)
        if url.path == "/search" and "q" in query and query.get("kind") == ["item"]:
            # sql: structure_changed
            self.server.db.execute(f"SELECT '{query['q'][0]}'")
        elif url.path == "/bound":
            # sql: bound
            self.server.db.execute("SELECT ?", query["q"])
        elif url.path.startswith("/files/"):
            # path: folder_left
            os.remove("/srv/" + unquote(url.path[7:]))
        elif found := re.match(r"/greet/(.+)/now", self.path):
            # command: command_added
            os.system("echo " + found[1])

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        # command: command_added
        os.system("echo " + json.loads(body)["name"])
        self.note()

    def note(self):
        # sql: structure_changed
        self.server.db.execute(f"SELECT '{self.headers.get('X-Client')}'")


def application(environ, start_response):
    start_response("200 OK", [])
    # command: command_added
    os.system("echo " + parse_qs(environ["QUERY_STRING"])["word"][0])


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", 8000), Handler) as server:
        server.db = sqlite3.connect(":memory:")
        server.serve_forever()
