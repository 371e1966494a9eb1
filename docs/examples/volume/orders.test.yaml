# A period is judged only if there are records from its start, and after its end.
rules: orders.yaml
tests:
  - name: volume falls to a third of last week's
    records:
      - {created_at: 2024-05-06T10:00:00Z}
      - {created_at: 2024-05-06T10:01:00Z}
      - {created_at: 2024-05-06T10:02:00Z}
      - {created_at: 2024-05-13T10:01:00Z}
      - {created_at: 2024-05-13T10:05:00Z}
    expect:
      busy: refuted
  - name: a usual hour, in which a missing total cannot matter
    records:
      - {created_at: 2024-05-06T10:00:00Z, country: DE, channel: web, total: 90}
      - {created_at: 2024-05-06T10:30:00Z, country: DE, channel: app, total: 30}
      - {created_at: 2024-05-07T10:10:00Z, country: DE, channel: web, total: 50}
      - {created_at: 2024-05-07T10:20:00Z, country: DE, channel: app}
      - {created_at: 2024-05-07T11:00:00Z, country: DE}
    expect:
      basket: proved
      steady-share: proved
      least-share: proved
      95th-percentile: {proved: 1, unknown: 1}
  - name: the app is down, and the orders are odd
    records:
      - {created_at: 2024-05-06T10:00:00Z, country: DE, channel: web, total: 90}
      - {created_at: 2024-05-06T10:30:00Z, country: DE, channel: app, total: 30}
      - {created_at: 2024-05-07T10:10:00Z, country: DE, channel: web, total: 900}
      - {created_at: 2024-05-07T10:20:00Z, country: FR, channel: web, total: 5}
      - {created_at: 2024-05-07T11:00:00Z, country: DE}
    expect:
      basket: {group: {country: FR}, state: violated}
      steady-share: refuted
      least-share: {proved: 1, refuted: 1}
      95th-percentile: {proved: 1, refuted: 1}
