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
    no_data_after: off   # since the data ends
  - name: no-damage
    expect: '`Effect Amount of damage` = "None"'
    validity: 95%
    no_data_after: off
    show: [Wildlife Species, Effect Amount of damage]
    segments: [Wildlife Size, Aircraft Airline Operator, Phase of flight]
  - name: speed-limit-strict
    expect: '`Speed IAS in knots` <= 250'
    validity: 97%
    no_data_after: off
  - name: speed-limit
    expect: '`Speed IAS in knots` <= 250'
    validity: 80%
    no_data_after: off
