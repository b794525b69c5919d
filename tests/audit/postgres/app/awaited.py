import asyncpg


async def by_day(day):
    connection = await asyncpg.connect()
    return await connection.fetch(f"SELECT name FROM t WHERE day >= '{day}'")


async def by_start(start):
    connection = await asyncpg.connect()
    return await connection.fetch(f"SELECT name FROM t WHERE name LIKE '{start}%'")


async def in_zone(zone):
    connection = await asyncpg.connect()
    await connection.execute(f"SET TIME ZONE '{zone}'")
