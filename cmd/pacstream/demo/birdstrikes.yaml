name: birdstrikes
input:
  topics: [strikes]
  time: Flight Date
tick: 30d
knowledge:
  - '`Phase of flight` in ("Parked", "Taxi", "Take-off run", "Landing Roll") -> `Speed IAS in knots` <= 250'
rules:
  - name: fast-means-airborne
    expect: '`Speed IAS in knots` > 250 -> `Phase of flight` in ("Climb", "Descent", "Approach")'
    validity: 99%
  - name: no-damage
    expect: '`Effect Amount of damage` = "None"'
    validity: 95%
    show: [Wildlife Species, Effect Amount of damage]
    segments: [Wildlife Size, Aircraft Airline Operator, Phase of flight]
  - name: speed-limit-strict
    expect: '`Speed IAS in knots` <= 250'
    validity: 97%
  - name: speed-limit
    expect: '`Speed IAS in knots` <= 250'
    validity: 80%
