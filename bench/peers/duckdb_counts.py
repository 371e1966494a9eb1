"""Counts rules with DuckDB, in one scan, and prints the counts and the time as JSON. A rule is (name, when, expect)."""

import json
import sys
import time
from collections import Counter, defaultdict

import duckdb


def query(rules, group, source):
    """Three sums a rule. count_if beats FILTER, sum, and grouping by the conditions."""
    sums = []
    for _, when, expect in rules:
        truth = f"CASE WHEN {when} THEN {expect} END" if when else expect
        sums += [f"count_if({truth})", f"count({truth})", f"count_if(NOT ({when}))" if when else "0"]
    return f"SELECT {group}, count(*), {', '.join(sums)} FROM {source} GROUP BY {group}"


def count(overall, grouped, group, source, path):
    sql = query(overall + grouped, group, source)
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false; SET preserve_insertion_order = false")

    wall, cpu = time.perf_counter_ns(), time.process_time_ns()
    rows = connection.execute(sql, [path]).fetchall()
    wall, cpu = time.perf_counter_ns() - wall, time.process_time_ns() - cpu

    counts = defaultdict(Counter)
    for key, records, *sums in rows:
        for i, (name, _, _) in enumerate(overall + grouped):
            proved, settled, skipped = (n or 0 for n in sums[3 * i : 3 * i + 3])
            counts[name if i < len(overall) else f"{name}/{key}"].update(
                proved=proved, refuted=settled - proved, unknown=records - settled - skipped, out_of_scope=skipped
            )
    json.dump({"cpu": cpu, "wall": wall, "records": sum(row[1] for row in rows), "counts": counts}, sys.stdout)
