import os

import aiosqlite
import peewee
from flask import Flask
from flask_login import LoginManager, login_required
from flask_wtf import FlaskForm
from wtforms import IntegerField, StringField
from wtforms.validators import DataRequired, NumberRange

app = Flask(__name__)
app.secret_key = "not secret"
LoginManager(app).user_loader(lambda _: None)


class Greeting(FlaskForm):
    name = StringField(validators=[DataRequired()])
    age = IntegerField(validators=[NumberRange(min=18)])


@app.post("/greet")
@login_required
def greet():
    form = Greeting()
    if form.validate_on_submit():
        # command: command_added
        os.system("echo " + form.name.data)
    return ""


def through_peewee(name):
    # sql: structure_changed
    return peewee.SqliteDatabase(":memory:").execute_sql(f"SELECT '{name}'").fetchall()


async def through_aiosqlite(name):
    async with aiosqlite.connect(":memory:") as db:
        # sql: structure_changed
        await db.execute(f"SELECT '{name}'")
