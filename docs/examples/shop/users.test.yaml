rules: users.yaml
tests:
  - name: a good update
    records:
      - {op: u, ts_ms: 1715581801000, source: {ts_ms: 1715581800000},
         before: {id: 1, status: new, version: 1, created: 2024-05-01}, after: {id: 1, status: active, version: 2, created: 2024-05-01}}
    expect: {transitions: proved, version-rises: proved, immutable: proved, lag: proved, no-hard-deletes: proved, no-new-column: proved}
  - name: a bad update
    records:
      - {op: u, ts_ms: 1715581860000, source: {ts_ms: 1715581800000},
         before: {id: 1, status: closed, version: 2, created: 2024-05-01}, after: {id: 1, status: new, version: 2, created: 2024-05-02, vip: true}}
    expect: {transitions: refuted, version-rises: refuted, immutable: refuted, lag: refuted, no-new-column: refuted}
  - name: a delete
    records:
      - {op: d, before: {id: 1}, after: null}
    expect: {no-hard-deletes: refuted}
