input: {topics: [orders], time: created_at}
sources:                                  # looked into, never judged
  payments:  {topics: [payments], time: paid_at}
  customers: {topics: [customers], key: id}
  carts:     {topics: [carts], time: filled_at}
related:
  payment:  {from: payments, match: order_id, after: 15m}
  customer: {from: customers, match: {id: customer_id}}     # their field: ours
  cart:     {from: carts, match: cart_id, before: 1d}
  earlier:  {match: order_id, before: 7d}                   # no from: the input itself
relations:
  allowed: [[new, paid], [paid, shipped]]
rules:
  - {name: no-duplicates,  expect: 'unique(order_id, version, 24h)'}
  - {name: no-orphans,     expect: has(cart)}
  - {name: known-customer, expect: 'exists(c in customer, c.country = country)'}
  - {name: paid-in-time,   expect: has(payment)}
  - {name: paid-in-full,   expect: 'sum(p in payment, p.amount) = total'}
  - {name: transitions,    when: has(earlier), expect: 'allowed(last(earlier).status, status)'}
  - {name: forwards-only,  when: has(earlier), expect: version > last(earlier).version}
