fields: {total: number, amount: number}
related:
  payment: {from: payments, match: order_id, after: 15m, complete: true}
  earlier: {match: order_id, before: 24h, complete: true}
rules:
  - name: no-duplicates
    expect: unique(order_id, 24h)
  - name: paid-in-time
    expect: exists(p in payment, p.amount = total)
  - name: total-is-kept
    when: has(earlier)
    expect: total = last(earlier).total
