"""analyst.py COMMAND...: works on sales.csv as an agent would, and prints each step's result."""

import asyncio
import json
import sys

from sdk_client import connect

STEPS = {
    "import": "import pandas as pd",
    "load": "df = pd.read_csv('sales.csv')\ndf.shape",
    "clean": "df = df.dropna().drop(columns='note')\ndf['region'] = df.region.str.strip()\ndf.head()",
    "loop": "while True: pass",
    "total": "totals = df.groupby('region').amount.sum()\nint(totals.sum())",
    "plotting": "%matplotlib inline\nimport matplotlib.pyplot as plt",
    "chart": "totals.plot.bar()\nplt.savefig('chart.png')\nplt.show()",
    "workbook": "totals.to_excel('totals.xlsx')",
}


async def main(command):
    async with connect(command) as (client, _):
        seen = {"description": (await client.list_tools()).tools[0].description}
        calls = {step: {"session": "sales", "code": code} for step, code in STEPS.items()}
        calls["alone"] = {"code": "import os; print('df' in globals(), sorted(os.listdir()))"}
        for step, arguments in calls.items():
            result = await client.call_tool("run_python", arguments)
            seen[step] = result.model_dump(by_alias=True, mode="json")
    print(json.dumps(seen))


asyncio.run(main(sys.argv[1:]))
