input: {topics: [orders], time: created_at, lateness: 1m}
fields:
  total: {min: 0, max: 1000}
rules:
  - {name: busy,            per: 5m, expect: "count() >= 0.5 * ago(1w, count())"}
  - {name: basket,          per: 1h, by: [country], expect: mean(total) > 20}
  - {name: steady-share,    per: 1h, expect: 'abs(share(channel = "web") - ago(1d, share(channel = "web"))) < 0.1'}
  - {name: least-share,     per: 1h, expect: share(channel = "app") >= 0.2}
  - {name: 95th-percentile, per: 1h, expect: share(total <= 500) >= 0.95}
