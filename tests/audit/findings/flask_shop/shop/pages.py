from flask import Blueprint, g, request, send_file, send_from_directory, session
from sqlalchemy import create_engine, text

blueprint = Blueprint("pages", __name__)
engine = create_engine("postgresql://localhost/shop")


@blueprint.get("/search")
def search():
    with engine.connect() as connection:
        # sql: structure_changed validated
        connection.execute(text(f"SELECT 1 WHERE 'tea' = '{request.headers['X-Item']}'"))
    return "found"


@blueprint.get("/items/<int:number>")
def item(number):
    # sql: rejected
    return str(g.db.execute(f"SELECT name FROM items WHERE id = {number}").fetchall())


@blueprint.get("/basket")
def basket():
    # sql: stored_input
    return str(g.db.execute(f"SELECT name FROM items WHERE owner = '{session['user']}'").fetchall())


@blueprint.get("/pages/<path:name>")
def page(name):
    # path: rejected
    return send_from_directory("pages", name)


@blueprint.post("/upload")
def upload():
    picture = request.files["picture"]
    # path: folder_left validated
    picture.save("uploads/" + picture.filename)
    return "saved"


@blueprint.get("/download")
def download():
    # path: folder_left
    return send_file("files/" + request.user_agent.string)
