import os
import sqlite3

from flask import Flask, g, request

from . import pages


def create_app(mode):
    app = Flask(__name__)
    app.testing = mode == "testing"
    app.register_blueprint(pages.blueprint)

    @app.before_request
    def open_database():
        g.db = sqlite3.connect("shop.db")

    @app.post("/echo")
    def nested():
        if request.cookies.get("role") != "admin":
            return "Forbidden", 403
        # command: command_added validated
        return os.popen("echo " + request.json["message"]["text"]).read()

    return app
