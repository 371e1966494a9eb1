input: {missing: [NA]}
fields:
  status: {values: [new, paid, "it's"], redacted: ["***"]}
  qty: {type: integer, min: 1, max: 1_000}
  at: {type: timestamp, unit: ms}
  day: {type: timestamp, layout: "%d/%m/%Y"}
  wait: {type: duration, unit: s}
  net: {min: 0.50}
  bound: {max: 10}
domains: {nodes: [u, v, w], colours: [red, green], tickets: 1..3}
relations: {edge: [[u, v], [v, w]]}
knowledge:
  - carrier = "pallet" -> weight > 30
  - total = net + tax
  - count(i in tickets, wins[i]) = 1
rules:
  - {name: bare, expect: a}
  - {name: connectives, expect: "not a and b xor c or d -> e -> f <-> g"}
  - {name: brackets, expect: "!(a || b) && (c -> d) -> (e <-> f)"}
  - {name: constants, expect: "a = true and b != false"}
  - {name: numbers, expect: "x >= -0.50 and x < 1e6 or 1_000 = x or x != 12345678901234567890.5"}
  - {name: strings, expect: "s = 'a\"b\\n\\u00e9' or s > \"m\" or s != 'größe'"}
  - {name: lists, expect: "s in ('b', 'a') and x not in [3, 1.0, 2]"}
  - {name: arithmetic, expect: "x + 2 * (y - 1) / 3 <= -z - (x - y) * y"}
  - {name: untyped, expect: left = right}
  - {name: ordered, expect: x < y}
  - {name: times, expect: "at > timestamp('2024-05-01T12:00:00+02:00') and at - day < 7d"}
  - {name: durations, expect: wait < 1h30m or wait >= 250ms}
  - {name: paths, expect: "p.mag > 1 and q[2] > 0 and tags['a-b'] = 'x' and `Phase of flight` = 'Taxi' and `and` and len > 0 and hour < 24"}
  - {name: metadata, expect: "$key = id and $headers.source = 'web'"}
  - {name: presence, when: has(x), expect: not has(p.q)}
  - {name: pattern, expect: "matches(s, '^\\d+[a-z]$')"}
  - {name: cardinality, expect: "exactly(1, a, b, x > 0) or at_most(1, c, d) or at_least(2, a, c, e)"}
  - {name: weighted, expect: "3 * (s = 'high') + 2 * (x > 1000) + (not a) <= 4"}
  - {name: polynomial, expect: a * b + c = 1}
  - {name: quantified, expect: "forall((m, n) in edge, c in colours, not (colour[m] = c and colour[n] = c))"}
  - {name: summed, expect: "sum(i in tickets, price[i]) < 10 and exists(i in tickets, k{i})"}
  - {name: member, expect: "edge(src, dst) and s in colours"}
  - {name: "ticket-{i}", for: {i: tickets}, expect: "not wins[i]"}
  - {name: known, expect: weight > 0, validity: 100%}
  - {name: known-values, when: status = "paid", expect: qty > 0}
  - {name: known-sum, expect: total <= 1000}
  - {name: known-bound, expect: bound + 1 < 20}
  - {name: settings, expect: a, validity: 99.5%, confidence: 95%, tick: 1m}
  - {name: proved, expect: a or b, proof: {system: polynomial, degree: 2, modulus: 2, steps: 1000}}
loss:
  - {name: one, constraint: {exactly_one: 3}, probabilities: scores, validity: 95%}
