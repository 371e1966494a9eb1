knowledge:
  - total = net + tax
  - tax >= 0 and tax <= 0.25 * net
rules:
  - name: within-limit
    expect: total <= 1000
  - name: priced-right
    expect: net = price * qty
