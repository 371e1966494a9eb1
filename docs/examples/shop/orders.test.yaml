rules: orders.yaml
tests:
  - name: a good order
    records:
      - {id: 7d444840-9dc0-11d1-b245-5ffdce74fad2, $key: 7d444840-9dc0-11d1-b245-5ffdce74fad2, $timestamp: 2024-05-13T06:31:00Z,
         status: shipped, tracking_id: T1, channel: web, email: ada@example.org, card: "***", currency: EUR,
         address: {street: Hauptstraße 1, city: München, country: DE},
         items: [{sku: A-1, qty: 3, price: 0.1}, {sku: B-7, qty: 1, price: 19.99}], subtotal: 20.29, tax: 3.86, total: 24.15,
         born: 1990-01-01, created_at: 2024-05-13T06:30:00Z, shipped_at: 2024-05-14}
    expect:
      not-null: proved
      null-rate: proved
      required-if: proved
      card-is-withheld: proved
      forbidden-column: proved
      no-new-column: proved
      same-type: proved
      accepted-values: proved
      range: proved
      currency-agrees: proved
      pattern: proved
      uuid: proved
      email: proved
      length: proved
      letter-case: proved
      95th-percentile: proved
      least-share: proved
      total: proved
      tolerance: proved
      not-empty: proved
      greatest-size: proved
      quantities: proved
      items-add-up: proved
      no-item-twice: proved
      items-are-listed: proved
      dates-in-order: proved
      adult: proved
      opening-hours: proved
      working-day: proved
      key-is-id: proved
      fresh: proved
      each-channel-sends: proved
  - name: a bad order
    records:
      - {id: 17, $key: "18", $timestamp: 2024-05-12T06:00:00Z, status: lost, channel: shop, email: ada@, card: "4111", ssn: "1", currency: Euro,
         address: {city: Llanfairpwllgwyngyllgogerych, country: de, zip: "1"},
         items: [{sku: A-1, qty: 0, price: 5}, {sku: A-1, qty: 1, price: 5}, {sku: C-3, qty: 1, price: 5}, {sku: B-7, qty: 1, price: 5}],
         subtotal: 20, tax: 3.81, shipping: 5, total: 20000, born: 2010-01-01, created_at: 2024-05-12T05:30:00Z, shipped_at: 2024-05-11}
    expect:
      card-is-withheld: refuted
      forbidden-column: refuted
      no-new-column: refuted
      same-type: refuted
      accepted-values: refuted
      range: refuted
      pattern: refuted
      uuid: refuted
      email: refuted
      length: refuted
      letter-case: refuted
      95th-percentile: refuted
      least-share: refuted
      total: refuted
      tolerance: refuted
      greatest-size: refuted
      quantities: refuted
      items-add-up: refuted
      no-item-twice: refuted
      items-are-listed: refuted
      dates-in-order: refuted
      adult: refuted
      opening-hours: refuted
      working-day: refuted
      key-is-id: refuted
      fresh: refuted
  - name: another bad order
    records:
      - {status: shipped, address: {country: DE}, currency: USD, items: []}
    expect: {not-null: refuted, null-rate: refuted, required-if: refuted, currency-agrees: refuted, not-empty: refuted, quantities: proved}
  - name: what is shown can refute, whatever is masked
    records:
      - {email: "***", items: [{qty: 0, price: 1}, {qty: 2, price: 30}, {qty: 1}], subtotal: 50}
    expect: {email: out_of_scope, quantities: refuted, items-add-up: refuted, no-item-twice: unknown}
