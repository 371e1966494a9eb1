# Saved with accents as separate characters (NFD). decomposed-1.json is what the first release stored for it.
fields:
  größe: {min: 0, redacted: [geschwärzt]}
  état: {values: [payé, annulé, zéro]}
domains: {villes: [Zürich, Genève]}
knowledge:
  - état = "payé" -> größe > 0
rules:
  - {name: größe, expect: größe > 0, by: [cité], validity: 100%}
  - {name: "à-{v}", for: {v: villes}, expect: 'cité != v or état in ("zéro", "payé")'}
  - {name: escaped, expect: 'cité != "Be\u0301rn" and matches(cité, "^[a-zA-Z\u0300-\u036füè]+$")'}
loss:
  - {name: coût, constraint: {exactly_one: 2}, probabilities: [côté, pôle], by: [cité]}
mine: {atoms: ['état = "payé"', größe > 1]}
learn:
  - {name: prédit, target: 'état = "payé"', atoms: [größe > 1]}
