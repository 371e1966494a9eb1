"""Counts every set of up to three items over a CSV file with pyfim, and prints the counts of the given clauses and the time as JSON.

The items are "this atom is true" and "this field is masked", from which the counts of every clause follow. The script is
handed the atoms. Its time covers reading the file and counting the sets, and not finding, certifying or ranking clauses.
"""

import itertools
import json
import re
import sys
import time
from collections import Counter

import fim
import numpy as np
import pandas as pd

NAME = r"(`[^`]+`|\w+)"
LITERAL = re.compile(rf"(not )?(?:has\({NAME}\)|{NAME}(?: (=|!=|>|<=) (.+))?)")


def parse(literal):
    """Returns the atom, as (field, operator, constant), and whether the literal affirms it."""
    negated, asked, field, operator, constant = LITERAL.fullmatch(literal).groups()
    positive = "has" if asked else {"!=": "=", "<=": ">"}.get(operator, operator)
    return ((asked or field).strip("`"), positive, constant and json.loads(constant)), not negated and operator not in ("!=", "<=")


def items_of(path, atoms):
    types = {field: "float64" if operator == ">" else "category" for field, operator, _ in sorted(atoms, key=lambda a: a[1] == ">")}
    table = pd.read_csv(path, usecols=list(types), dtype=types, keep_default_na=False, na_values=[""])
    items = {}
    for atom in atoms:
        field, operator, constant = atom
        column = table[field]
        if operator == "has":
            items[field] = column.isna()
            continue
        items[atom] = column > constant if operator == ">" else column == constant if operator == "=" else column.isin(["t", "y", "1", "true"])
        items[field] = column.isna()
    return list(items), np.column_stack(list(items.values()))


def transactions(matrix):
    """Equal rows are passed once, with their number."""
    packed = np.packbits(matrix, axis=1)
    distinct = Counter(packed.view(f"V{packed.shape[1]}").ravel().tolist())
    rows = np.unpackbits(np.frombuffer(b"".join(distinct), np.uint8).reshape(len(distinct), -1), axis=1)
    flat, ends = np.nonzero(rows)[1].tolist(), np.cumsum(rows.sum(axis=1)).tolist()
    return {tuple(flat[start:end]): n for start, end, n in zip([0] + ends, ends, distinct.values())}


def count(rule, number, support):
    """Expands each factor into signed sets of items, and sums their supports."""
    if " <-> " in rule:
        left, right = rule.split(" <-> ")
        forth, back = count(f"{left} -> {right}", number, support), count(f"{right} -> {left}", number, support)
        return {"proved": forth["proved"] - back["refuted"], "refuted": forth["refuted"] + back["refuted"]}
    given, _, then = rule.rpartition(" -> ")
    falsified = [parse(text) for text in given.split(" and ") if text] + [(a, not sign) for a, sign in map(parse, then.split(" or "))]
    known, violated = [], []
    for atom, value in falsified:
        shown = [(1, None), (-1, number[atom[0]])]
        if atom[1] == "has":
            violated.append(shown if value else [(1, number[atom[0]])])
        else:
            known.append(shown)
            violated.append([(1, number[atom])] if value else shown + [(-1, number[atom])])

    def total(factors):
        terms = itertools.product(*factors)
        return int(sum(np.prod([sign for sign, _ in term]) * support[frozenset(i for _, i in term if i is not None)] for term in terms))

    return {"proved": total(known) - total(violated), "refuted": total(violated)}


def main(path, mined_path):
    with open(mined_path) as file:
        mined = json.load(file)
    atoms = [parse(atom)[0] for atom in mined["atoms"]]

    wall, cpu = time.perf_counter_ns(), time.process_time_ns()
    items, matrix = items_of(path, atoms)
    sets = fim.fpgrowth(transactions(matrix), supp=-1, zmax=3)  # faster here than its apriori and eclat
    wall, cpu = time.perf_counter_ns() - wall, time.process_time_ns() - cpu

    support = Counter({frozenset(found): n for found, n in sets} | {frozenset(): len(matrix)})
    number = {item: i for i, item in enumerate(items)}
    counts = {clause["rule"]: count(clause["rule"], number, support) for clause in mined["clauses"]}
    json.dump({"cpu": cpu, "wall": wall, "records": len(matrix), "counts": counts}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
