"""Counts the reasoning workload with CaDiCaL, and prints the counts and the time as JSON.

So that Python's slowness is not charged to the solver, a first pass works out which questions to ask, and only asking
them again, of a fresh solver, is timed.
"""

import json
import sys
import time
from collections import Counter

from pysat.solvers import Cadical300


def judge(solver, rules, observed, counts, questions):
    """Asks only where neither three-valued logic nor a model already found for this record can tell."""
    true = set(observed)
    models = []

    def possible(literals):
        if any(model.issuperset(literals) for model in models):
            return True
        questions.append(observed + literals)
        if not solver.solve(questions[-1]):
            return False
        models.append(set(solver.get_model()))
        return True

    for rule, count in zip(rules, counts):
        masked = [literal for literal in rule if -literal not in true]
        if not true.isdisjoint(rule) or masked and not possible([-literal for literal in masked]):
            count["proved"] += 1
        elif not any(not model.isdisjoint(masked) for model in models) and not any(possible([literal]) for literal in masked):
            count["refuted"] += 1


def main(path):
    with open(path) as file:
        workload = json.load(file)
    knowledge, rules, records = workload["Knowledge"], workload["Rules"], workload["Records"]
    counts, questions = [Counter() for _ in rules], []
    solver = Cadical300(bootstrap_with=knowledge)
    for record in records:
        observed = [field * value for field, value in enumerate(record) if field and value]
        judge(solver, rules, observed, counts, questions)

    solve = Cadical300(bootstrap_with=knowledge).solve
    cpu = time.process_time_ns()
    for question in questions:
        solve(question)
    cpu = time.process_time_ns() - cpu
    json.dump({"cpu": cpu, "records": len(records), "counts": dict(enumerate(counts))}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
