input:
  topics: [orders]
knowledge:
  - carrier = "pallet" -> weight_kg > 30
rules:
  - name: shipped-is-tracked
    when: status = "shipped"
    expect: has(tracking_id)
    validity: 100%
  - name: parcels-weigh-something     # proved for a pallet even when its weight is missing
    expect: weight_kg > 0
    validity: 100%
