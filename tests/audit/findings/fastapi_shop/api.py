import os
import sqlite3
from typing import Annotated

from fastapi import Depends, FastAPI, Query, Request
from pydantic import BaseModel

app = FastAPI()


class Item(BaseModel):
    name: str
    count: int


def database():
    yield sqlite3.connect(":memory:", check_same_thread=False)


@app.post("/items")
async def add(item: Item):
    # command: command_added
    os.system(f"echo {item.count} {item.name}")


@app.get("/items/{number}")
def checked(
    number: int, word: Annotated[str, Query(pattern="^[a-z]+$")], db: Annotated[object, Depends(database)]
):
    # sql: rejected
    db.execute(f"SELECT {number}, '{word}'")


@app.get("/items")
def search(word: str, db: Annotated[object, Depends(database)]):
    # sql: structure_changed
    db.execute(f"SELECT '{word}'")


@app.get("/raw")
def raw(request: Request):
    # command: command_added
    os.system("echo " + request.query_params["word"])
