input:
  topics: [orders]
fields:
  email: {redacted: ["***"]}
  card: {redacted: ["***"]}
  created_at: timestamp
  items: array
  items[].price: {min: 0}
domains:
  catalogue: [A-1, A-2, B-7]
rules:
  # Presence and shape
  - {name: not-null,          expect: has(id), validity: 100%}
  - {name: null-rate,         expect: has(email), validity: 95%, by: [channel]}
  - {name: required-if,       when: status = "shipped", expect: has(tracking_id)}
  - {name: card-is-withheld,  when: has(card), expect: redacted(card)}
  - {name: forbidden-column,  expect: not has(ssn)}
  - {name: no-new-column,     expect: 'forall(k in keys(address), k in ("street", "city", "country"))'}
  - {name: same-type,         expect: type(id) = "string"}
  # Values
  - {name: accepted-values,   expect: 'status in ("new", "paid", "shipped")'}
  - {name: range,             expect: total >= 0 and total <= 10_000}
  - {name: currency-agrees,   expect: address.country = "DE" -> currency = "EUR"}
  - {name: pattern,           expect: 'matches(currency, "^[A-Z]{3}$")'}
  - {name: uuid,              expect: is_uuid(id)}
  - {name: email,             when: shown(email), expect: is_email(email)}
  - {name: length,            expect: len(address.city) <= 20}
  - {name: letter-case,       expect: address.country = upper(address.country)}
  - {name: 95th-percentile,   expect: total <= 500, validity: 95%}
  - {name: least-share,       expect: channel = "web", validity: 20%}
  # Sums
  - {name: total,             expect: 'total = subtotal + tax + coalesce(shipping, 0)'}
  - {name: tolerance,         expect: abs(tax - 0.19 * subtotal) <= 0.005}
  # Arrays
  - {name: not-empty,         expect: len(items) > 0}
  - {name: greatest-size,     expect: len(items) <= 3}
  - {name: quantities,        expect: 'forall(i in items, i.qty > 0)'}
  - {name: items-add-up,      expect: 'sum(i in items, i.qty * i.price) = subtotal'}
  - {name: no-item-twice,     expect: 'distinct(i in items, i.sku)'}
  - {name: items-are-listed,  expect: 'forall(i in items, i.sku in catalogue)'}
  # Times
  - {name: dates-in-order,    expect: created_at <= shipped_at}
  - {name: adult,             expect: created_at - born >= 18 * 365.25d}
  - {name: opening-hours,     expect: 'hour(created_at, "Europe/Berlin") >= 8'}
  - {name: working-day,       expect: weekday(created_at) <= 5}
  # The Kafka record
  - {name: key-is-id,         expect: $key = id}
  - {name: fresh,             expect: $timestamp - created_at < 5m}
  - {name: each-channel-sends, expect: has(id), by: [channel], no_data_after: 10m}
