input:
  topics: [db.public.users]
  envelope: debezium
relations:
  allowed: [[new, new], [new, active], [active, active], [active, closed]]
rules:
  - {name: transitions,     when: $op = "u", expect: 'allowed(before.status, status)'}
  - {name: version-rises,   when: $op = "u", expect: version > before.version}
  - {name: immutable,       when: $op = "u", expect: created = before.created}
  - {name: lag,             expect: $ts_ms - $source.ts_ms < 30s}
  - {name: no-hard-deletes, expect: $op != "d"}
  - {name: no-new-column,   expect: 'forall(k in keys(), k in ("id", "status", "version", "created"))'}
