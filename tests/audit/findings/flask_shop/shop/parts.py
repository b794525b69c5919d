"""Each part of a request, in each way that it can be read."""

import os
import sqlite3
from urllib.parse import parse_qs

import yaml
from flask import Flask, render_template_string, request
from werkzeug.utils import secure_filename

app = Flask(__name__)
app.config["UPLOADS"] = "/srv/uploads"


def log(text):
    sqlite3.connect(":memory:").execute(f"SELECT '{text}'")
    return ""


@app.get("/parts/<name>")
def parts(name):
    # sql: structure_changed
    log("at " + request.full_path)
    # sql: structure_changed
    log("at " + request.path)
    # sql: structure_changed
    log("from " + request.environ.get("HTTP_X_FORWARDED_FOR", "nowhere"))
    # sql: structure_changed
    log("with " + " ".join(request.cookies))
    # sql: structure_changed
    log("with " + " ".join(text for _, text in request.headers))
    return ""


@app.get("/url")
def url():
    # sql: structure_changed
    return log("at " + request.url)


@app.get("/raw")
def raw_query():
    # sql: structure_changed
    return log("for " + parse_qs(request.query_string.decode())["q"][0])


@app.get("/copy")
def copied():
    # sql: structure_changed
    return log("for " + dict(request.args).get("q", "nothing"))


@app.post("/stream")
def stream():
    # sql: structure_changed
    return log("got " + request.stream.read().decode())


@app.post("/whole")
def whole_json():
    # sql: structure_changed
    return log(f"got {request.json}".replace("{'", "").replace("': '", " ").replace("'}", ""))


@app.post("/upload")
def upload():
    picture = request.files["picture"]
    if picture.filename.rsplit(".", 1)[-1].lower() not in {"png", "jpg"}:
        return "", 400
    # command: command_added
    os.system("echo " + picture.filename)
    # sql: structure_changed
    log("got " + picture.read().decode())
    # path: rejected
    picture.save(os.path.join(app.config["UPLOADS"], secure_filename(picture.filename)))
    return ""


@app.errorhandler(404)
def not_found(_):
    # code: code_added
    return render_template_string(f"<p>{request.path} isn't here</p>")


@app.get("/hello")
def hello():
    # code: never_flowed
    return render_template_string("<p>Hello {{ name }}</p>", name=request.args["name"])


@app.post("/settings")
def settings():
    # load: neutralised
    yaml.safe_load(request.form["safe"])
    # load: object_chosen
    return str(yaml.load(request.files["settings"], yaml.Loader))
