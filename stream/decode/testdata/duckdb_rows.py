"""Has DuckDB write Parquet files of many types to a folder. Then prints, as JSON, the records that it reads in those and in
any other files given, each spelled as pacstream spells it. Usage: duckdb_rows.py FOLDER [FILE...]"""

import datetime
import json
import math
import struct
import sys

import duckdb

TYPES = """SELECT i::TINYINT tiny, (i * 1000 - 5000)::INTEGER AS plain, (4294967295 - i)::UINTEGER u32, (18446744073709551615 - i)::UBIGINT u64,
    9007199254740990 + i AS long, (i / 10)::FLOAT f32, CASE WHEN i % 5 > 0 THEN i / 7 END f64, i % 3 = 0 AS flag,
    (i / 8 - 3)::DECIMAL(9, 3) d32, (i * 1234567.89)::DECIMAL(18, 2) d64, (i * -1234567890123456789.01)::DECIMAL(38, 2) d128, (i / 4)::DECIMAL(30, 2) wide,
    DATE '1969-12-20' + i::INTEGER AS day, TIME '10:00:00.25' + to_minutes(i) AS clock, to_hours(i) span,
    TIMESTAMP '1969-12-31 23:59:00.5' + to_seconds(i) micros, (TIMESTAMP '2024-05-13' + to_hours(i))::TIMESTAMP_MS millis,
    (TIMESTAMP '2024-05-13' + to_microseconds(i))::TIMESTAMP_NS nanos, md5(i::VARCHAR)::UUID id, ['a', 'Zürich', '', NULL][i % 4 + 1] city,
    repeat('x', i) AS text, CASE WHEN i % 7 > 0 THEN {'a': nullif(i % 3, 0), 'b': {'c': [i, NULL]}} END nested,
    [{'sku': 's' || j, 'tags': range(j)} FOR j IN range(i % 4)] items, MAP {'k' || i % 2: i, 'z': NULL} labels
    FROM range(100) t(i)"""


def fraction(text):
    return text.rstrip("0").rstrip(".")


def spell(value, kind):
    if value is None or isinstance(value, float) and math.isnan(value):
        return "null"
    inner = kind.children if kind.id in ("list", "map", "struct") else None
    if kind.id == "list":
        return "[" + ",".join(spell(item, inner[0][1]) for item in value) + "]"
    if inner:
        kinds = dict(inner)
        members = (json.dumps(str(key)) + ":" + spell(item, kinds["value" if kind.id == "map" else key]) for key, item in value.items())
        return "{" + ",".join(members) + "}"
    if kind.id == "float":
        return next(text for text in (f"{value:.{digits}g}" for digits in range(1, 10)) if struct.unpack("f", struct.pack("f", float(text)))[0] == value)
    if isinstance(value, datetime.datetime):
        return '"' + fraction(value.isoformat(timespec="microseconds")) + 'Z"'
    if isinstance(value, datetime.time):
        return '"' + fraction(value.isoformat(timespec="microseconds")) + '"'
    if isinstance(value, datetime.timedelta):
        return f'"{value // datetime.timedelta(hours=1):02}:00:00"'
    if isinstance(value, bytes):
        return json.dumps(value.decode())
    if kind.id in ("date", "uuid", "varchar", "boolean"):
        return json.dumps(value, default=str)
    return str(value)


def records(path):
    try:
        table = duckdb.read_parquet(path)
        rows = table.fetchall()
    except duckdb.Error:
        return None
    return ["{" + ",".join(json.dumps(n) + ":" + spell(v, t) for n, t, v in zip(table.columns, table.types, row)) + "}" for row in rows]


folder, *paths = sys.argv[1:]
for version in ("V1", "V2"):
    for codec in ("uncompressed", "snappy", "gzip", "zstd", "brotli", "lz4"):
        paths.append(f"{folder}/{version}-{codec}.parquet")
        duckdb.execute(f"COPY ({TYPES}) TO '{paths[-1]}' (COMPRESSION {codec}, PARQUET_VERSION {version})")
json.dump({path: records(path) for path in paths}, sys.stdout)
