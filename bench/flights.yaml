# The workload of the pipeline, file and latency rows. Three-valued logic and exact reasoning count these rules alike,
# so that the peers can be checked. peers/ holds the same rules in Java and in SQL.
rules:
  - name: departure-time-valid
    expect: dep_time >= 1 and dep_time <= 2400
    validity: 95%
  - name: arrival-time-valid
    expect: arr_time >= 1 and arr_time <= 2400
    validity: 95%
  - name: known-origin
    expect: origin in ("EWR", "JFK", "LGA")
  - name: plausible-distance
    expect: distance >= 80 and distance <= 5000
  - name: plausible-air-time
    when: has(air_time)
    expect: air_time >= 20 and air_time <= 700
  - name: plausible-speed
    expect: distance <= air_time * 10
    validity: 95%
  - name: departed-flights-arrive
    when: has(dep_time)
    expect: has(arr_time)
  - name: laguardia-perimeter
    when: origin = "LGA"
    expect: distance <= 1500 or dest = "DEN"
  - name: not-far-early
    expect: dep_delay >= -20
  - name: long-haul-takes-time
    expect: distance > 2000 -> air_time > 240

  - name: departs-within-an-hour
    expect: dep_delay <= 60
    validity: 90%
    by: [carrier]
  - name: arrives-within-an-hour
    expect: arr_delay <= 60
    validity: 90%
    by: [carrier]
  - name: not-cancelled
    expect: has(dep_time)
    validity: 97%
    by: [carrier]
  - name: aircraft-identified
    expect: has(tailnum)
    by: [carrier]
  - name: punctual-start-punctual-end
    when: dep_delay <= 0
    expect: arr_delay <= 30
    validity: 95%
    by: [carrier]
  - name: little-lost-en-route
    expect: arr_delay <= dep_delay + 45
    validity: 95%
    by: [carrier]
  - name: mornings-leave-on-time
    when: dep_time < 900
    expect: dep_delay <= 15
    validity: 90%
    by: [carrier]
  - name: summer-delays-bounded
    when: month in (6, 7, 8)
    expect: arr_delay <= 120
    validity: 95%
    by: [carrier]
  - name: hubs-are-served
    when: dest in ("ATL", "ORD", "DFW")
    expect: dep_delay <= 30 or arr_delay <= 30
    validity: 85%
    by: [carrier]
  - name: short-hops-are-short
    when: distance < 500 and origin != "JFK"
    expect: air_time <= 100
    validity: 95%
    by: [carrier]
