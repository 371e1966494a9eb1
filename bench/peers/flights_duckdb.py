"""Counts the rules of flights.yaml over a CSV or Parquet file with DuckDB."""

import sys

import duckdb
from duckdb_counts import count

# name, when, expect
OVERALL = [
    ("departure-time-valid", None, "dep_time BETWEEN 1 AND 2400"),
    ("arrival-time-valid", None, "arr_time BETWEEN 1 AND 2400"),
    ("known-origin", None, "origin IN ('EWR', 'JFK', 'LGA')"),
    ("plausible-distance", None, "distance BETWEEN 80 AND 5000"),
    ("plausible-air-time", "air_time IS NOT NULL", "air_time BETWEEN 20 AND 700"),
    ("plausible-speed", None, "distance <= air_time * 10"),
    ("departed-flights-arrive", "dep_time IS NOT NULL", "arr_time IS NOT NULL"),
    ("laguardia-perimeter", "origin = 'LGA'", "distance <= 1500 OR dest = 'DEN'"),
    ("not-far-early", None, "dep_delay >= -20"),
    ("long-haul-takes-time", None, "distance <= 2000 OR air_time > 240"),
]
BY_CARRIER = [
    ("departs-within-an-hour", None, "dep_delay <= 60"),
    ("arrives-within-an-hour", None, "arr_delay <= 60"),
    ("not-cancelled", None, "dep_time IS NOT NULL"),
    ("aircraft-identified", None, "tailnum IS NOT NULL"),
    ("punctual-start-punctual-end", "dep_delay <= 0", "arr_delay <= 30"),
    ("little-lost-en-route", None, "arr_delay <= dep_delay + 45"),
    ("mornings-leave-on-time", "dep_time < 900", "dep_delay <= 15"),
    ("summer-delays-bounded", "month BETWEEN 6 AND 8", "arr_delay <= 120"),
    ("hubs-are-served", "dest IN ('ATL', 'ORD', 'DFW')", "dep_delay <= 30 OR arr_delay <= 30"),
    ("short-hops-are-short", "distance < 500 AND origin != 'JFK'", "air_time <= 100"),
]
TEXT = {"carrier", "tailnum", "origin", "dest"}


def source(path):
    if path.endswith(".parquet"):
        return "read_parquet(?)"
    with open(path) as file:
        types = {name: "VARCHAR" if name in TEXT else "INTEGER" for name in file.readline().strip().split(",")}
    return f"read_csv(?, header = true, auto_detect = false, columns = {types})"


if __name__ == "__main__":
    if len(sys.argv) > 2:  # Convert the first file to Parquet, at DuckDB's defaults.
        duckdb.execute(f"COPY (FROM {source(sys.argv[1])}) TO '{sys.argv[2]}'", [sys.argv[1]])
    else:
        count(OVERALL, BY_CARRIER, "carrier", source(sys.argv[1]), sys.argv[1])
