"""Counts the repeated ids of a CSV file with DuckDB, and prints the counts and the time as JSON. Arguments: PATH TYPE."""

import json
import sys
import time

import duckdb

path, kind = sys.argv[1:]
connection = duckdb.connect()
connection.execute("SET enable_progress_bar = false; SET preserve_insertion_order = false")
source = f"read_csv(?, header = true, auto_detect = false, columns = {{'order_id': '{kind}', 'items': 'INTEGER'}})"

wall, cpu = time.perf_counter_ns(), time.process_time_ns()
[(records, shown, distinct)] = connection.execute(f"SELECT count(*), count(order_id), count(DISTINCT order_id) FROM {source}", [path]).fetchall()
wall, cpu = time.perf_counter_ns() - wall, time.process_time_ns() - cpu

counts = {"no-duplicates": {"proved": distinct, "refuted": shown - distinct, "unknown": records - shown}}
json.dump({"cpu": cpu, "wall": wall, "records": records, "counts": counts}, sys.stdout)
