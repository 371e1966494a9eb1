"""Counts the rules of orders.yaml over JSON Lines with DuckDB. Arguments: PATH json|debezium patterns|none."""

import sys

from duckdb_counts import count

PATTERNS = [
    ("id-is-a-uuid", None, "regexp_matches(order_id, '^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$')"),
    ("email-is-well-formed", None, r"regexp_matches(customer.email, '^[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}$')"),
]
# Amounts are read as doubles, and count as equal within half a cent.
OVERALL = [
    ("total-adds-up", None, "abs(subtotal + tax + shipping - total) < 0.005"),
    ("items-are-priced", None, "len(list_filter(items, lambda i: i.qty < 1 OR i.price <= 0)) = 0"),
    ("items-add-up", None, "abs(list_sum(list_transform(items, lambda i: i.qty * i.price)) - subtotal) < 0.005"),
    ("items-differ", None, "list_unique(list_transform(items, lambda i: i.sku)) = len(items)"),
    ("known-status", None, "status IN ('placed', 'paid', 'shipped', 'delivered', 'cancelled')"),
    ("known-currency", None, "currency IN ('EUR', 'USD', 'GBP')"),
    ("plausible-total", None, "total > 0 AND total <= 10000"),
    ("plausible-tax", None, "tax <= subtotal * 0.25"),
    ("shipped-after-created", "shipped_at IS NOT NULL", "shipped_at >= created_at"),
    ("shipped-is-tracked", "status IN ('shipped', 'delivered')", "tracking_id IS NOT NULL"),
    ("note-fits-the-label", "note IS NOT NULL", "length(note) <= 140"),
    ("created-since-launch", None, "created_at >= TIMESTAMP '2026-01-01'"),
    ("customer-is-known", None, "customer.id > 0"),
]
BY_COUNTRY = [
    ("ships-in-three-days", "shipped_at IS NOT NULL", "epoch_ms(shipped_at) - epoch_ms(created_at) <= 259200000"),
    ("seldom-cancelled", None, "status != 'cancelled'"),
    ("customer-is-reachable", None, "customer.email IS NOT NULL"),
    ("large-orders-ship-free", "subtotal >= 50", "shipping = 0"),
    ("coupons-are-online", "coupon IS NOT NULL", "channel != 'phone'"),
]
COLUMNS = {
    **dict.fromkeys(["status", "channel", "country", "currency", "coupon", "tracking_id", "note"], "VARCHAR"),
    **dict.fromkeys(["subtotal", "tax", "shipping", "total"], "DOUBLE"),
    **dict.fromkeys(["created_at", "shipped_at"], "TIMESTAMP"),
    "customer": "STRUCT(id BIGINT, email VARCHAR)",
    "items": "STRUCT(sku VARCHAR, qty INTEGER, price DOUBLE)[]",
}


def source(columns, envelope):
    def read(columns):
        return f"read_json(?, format = 'newline_delimited', auto_detect = false, columns = {columns})"

    if envelope != "debezium":
        return read(columns)
    row = ", ".join(f"{name} {kind}" for name, kind in columns.items())
    return f"(SELECT after.* FROM {read({'op': 'VARCHAR', 'after': f'STRUCT({row})'})} WHERE op IN ('c', 'u', 'r'))"


if __name__ == "__main__":
    path, envelope, patterns = sys.argv[1:]
    if patterns == "patterns":
        count(PATTERNS + OVERALL, BY_COUNTRY, "country", source({"order_id": "VARCHAR", **COLUMNS}, envelope), path)
    else:
        count(OVERALL, BY_COUNTRY, "country", source(COLUMNS, envelope), path)
