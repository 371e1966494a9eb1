# Only the food is ever observed. Neither the species nor flight is.
knowledge:
  - species = "penguin" -> food = "fish"
  - species != "penguin" -> flies
rules:
  - name: it-flies
    expect: flies
    validity: 90%
