# The same birds, once it is known that emus exist, eat seeds or insects, and do not fly.
knowledge:
  - species = "penguin" -> food = "fish"
  - species = "emu" -> food in ("seeds", "insects")
  - species not in ("penguin", "emu") <-> flies
rules:
  - name: it-flies
    expect: flies
    validity: 90%
