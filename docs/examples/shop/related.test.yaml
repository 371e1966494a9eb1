rules: related.yaml
tests:
  - name: the second copy of an order fails
    records:
      - {order_id: 1, version: 1, created_at: 2024-05-01T12:00:00Z}
      - {order_id: 1, version: 1, created_at: 2024-05-02T12:00:00Z}
      - {order_id: 1, version: 1, created_at: 2024-05-03T12:00:01Z}
    expect: {no-duplicates: {proved: 2, refuted: 1}}
  - name: an order comes from a cart, and from a customer in its country
    records:
      - {cart_id: 1, customer_id: 7, country: DE, created_at: 2024-05-02T12:00:00Z}
      - {cart_id: 2, customer_id: 7, country: FR, created_at: 2024-05-02T12:00:00Z}
      - {cart_id: 3, customer_id: 8, country: DE, created_at: 2024-05-02T12:00:00Z}
    sources:
      customers: [{id: 7, country: DE}]
      carts:
        - {cart_id: 2, filled_at: 2024-05-01T11:00:00Z}
        - {cart_id: 1, filled_at: 2024-05-02T12:00:00Z}
    expect:
      no-orphans: {proved: 1, refuted: 2}
      known-customer: {proved: 1, refuted: 2}
  - name: payments count until the deadline
    records:
      - {order_id: 1, total: 30, created_at: 2024-05-01T12:00:00Z}
      - {order_id: 2, total: 30, created_at: 2024-05-01T12:00:00Z}
      - {order_id: 3, total: 30, created_at: 2024-05-01T12:10:00Z}   # the payments end before its deadline
    sources:
      payments:
        - {order_id: 1, amount: 10, paid_at: 2024-05-01T12:00:00Z}
        - {order_id: 1, amount: 20, paid_at: 2024-05-01T12:15:00Z}
        - {order_id: 2, amount: 30, paid_at: 2024-05-01T12:15:01Z}
    expect:
      paid-in-time: {proved: 1, refuted: 1, unknown: 1}
      paid-in-full: {proved: 1, refuted: 1, unknown: 1}
  - name: an order moves on step by step
    records:
      - {order_id: 9, version: 1, status: new, created_at: 2024-04-01T12:00:00Z}   # nothing shows what came before it
      - {order_id: 1, version: 1, status: new, created_at: 2024-05-01T12:00:00Z}
      - {order_id: 1, version: 3, status: paid, created_at: 2024-05-01T12:05:00Z}
      - {order_id: 1, version: 2, status: new, created_at: 2024-05-01T12:06:00Z}
    expect:
      transitions: {proved: 1, refuted: 1, unknown: 1, out_of_scope: 1}
      forwards-only: {proved: 1, refuted: 1, unknown: 1, out_of_scope: 1}
