"""Read or write a workbook with Polars: workbook_polars.py read XLSX | write CSV XLSX."""

import sys

import polars as pl

if sys.argv[1] == "read":
    print(pl.read_excel(sys.argv[2], engine="calamine").height)
else:
    pl.read_csv(sys.argv[2]).write_excel(sys.argv[3])
