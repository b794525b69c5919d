"""Reads sales.csv, with the columns date, region and amount, and draws each region's monthly total.

husk image build data --pip pandas --pip matplotlib
husk run examples/chart.py --image data --file sales.csv --out results
"""

import matplotlib.pyplot as plt
import pandas as pd

sales = pd.read_csv("sales.csv", parse_dates=["date"])
monthly = sales.pivot_table("amount", sales["date"].dt.to_period("M"), "region", aggfunc="sum")
monthly.plot(title="Sales by month", xlabel="", ylabel="amount", figsize=(8, 4.5))
plt.tight_layout()
plt.savefig("chart.png")
print(f"{len(sales):,} rows, {len(monthly)} months, total {sales['amount'].sum():,.2f}")
