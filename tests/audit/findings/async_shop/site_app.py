import os

import aiopg
from aiohttp import web

routes = web.RouteTableDef()


@web.middleware
async def with_a_connection(request, handler):
    async with request.app["pool"].acquire() as request["db"]:
        return await handler(request)


@routes.post("/students")
async def add(request):
    form = await request.post()
    async with request["db"].cursor() as cursor:
        # sql: structure_changed
        await cursor.execute(f"INSERT INTO students VALUES ('{form['name']}')")
    return web.Response()


@routes.get(r"/students/{number:\d+}")
async def show(request):
    async with request["db"].cursor() as cursor:
        # sql: rejected
        await cursor.execute("SELECT name FROM students WHERE id = " + request.match_info["number"])
    return web.Response()


@routes.view("/greet")
class Greeting(web.View):
    async def get(self):
        # command: command_added
        os.system("echo " + self.request.query.get("name", "you"))
        return web.Response()


async def open_pool(app):
    app["pool"] = await aiopg.create_pool("host=localhost")


def create_app():
    app = web.Application(middlewares=[with_a_connection])
    app.on_startup.append(open_pool)
    app.add_routes(routes)
    return app


if __name__ == "__main__":
    web.run_app(create_app())
