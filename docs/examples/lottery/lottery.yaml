domains:
  tickets: 1..1000
fields:
  winner: {type: integer, min: 1, max: 1000}
rules:
  - name: ticket-{i}-loses
    for: {i: tickets}
    expect: winner != i
    validity: 99%
  - name: some-ticket-wins
    expect: exists(i in tickets, winner = i)
    validity: 99%
