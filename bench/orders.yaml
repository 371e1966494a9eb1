# The rules of the orders rows. Three-valued logic and exact reasoning count them alike, so that the peers can be
# checked. peers/ holds the same rules in Java and in SQL.
rules:
  - name: id-is-a-uuid
    expect: matches(order_id, "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$")
  - name: email-is-well-formed
    expect: matches(customer.email, "^[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}$")
    validity: 95%
  - name: total-adds-up
    expect: total = subtotal + tax + shipping
    validity: 95%
  - name: items-are-priced
    expect: forall(i in items, i.qty >= 1 and i.price > 0)
  - name: items-add-up
    expect: sum(i in items, i.qty * i.price) = subtotal
  - name: items-differ
    expect: distinct(i in items, i.sku)
  - name: known-status
    expect: status in ("placed", "paid", "shipped", "delivered", "cancelled")
  - name: known-currency
    expect: currency in ("EUR", "USD", "GBP")
  - name: plausible-total
    expect: total > 0 and total <= 10000
  - name: plausible-tax
    expect: tax <= subtotal * 0.25
    validity: 95%
  - name: shipped-after-created
    when: has(shipped_at)
    expect: shipped_at >= created_at
  - name: shipped-is-tracked
    when: status in ("shipped", "delivered")
    expect: has(tracking_id)
  - name: note-fits-the-label
    when: has(note)
    expect: len(note) <= 140
    validity: 90%
  - name: created-since-launch
    expect: created_at >= timestamp("2026-01-01")
  - name: customer-is-known
    expect: customer.id > 0

  - name: ships-in-three-days
    when: has(shipped_at)
    expect: shipped_at - created_at <= 3d
    validity: 90%
    by: [country]
  - name: seldom-cancelled
    expect: status != "cancelled"
    validity: 90%
    by: [country]
  - name: customer-is-reachable
    expect: has(customer.email)
    validity: 95%
    by: [country]
  - name: large-orders-ship-free
    when: subtotal >= 50
    expect: shipping = 0
    validity: 95%
    by: [country]
  - name: coupons-are-online
    when: has(coupon)
    expect: channel != "phone"
    validity: 90%
    by: [country]
