"""Counts the arithmetic workload with Z3, and prints the counts and the time as JSON.

One incremental solver holds the knowledge. Only its calls of check are timed: not building terms, asserting a record's
values or reading models. It is not asked what the shown values, or a model already found for the record, can tell.
"""

import ast
import json
import sys
import time
from collections import Counter
from decimal import Decimal

import z3

OPERATORS = {
    ast.Add: lambda a, b: a + b,
    ast.Sub: lambda a, b: a - b,
    ast.Mult: lambda a, b: a * b,
    ast.Eq: lambda a, b: a == b,
    ast.Lt: lambda a, b: a < b,
    ast.LtE: lambda a, b: a <= b,
    ast.Gt: lambda a, b: a > b,
    ast.GtE: lambda a, b: a >= b,
    ast.And: z3.And,
    ast.Or: z3.Or,
}


def parse(condition):
    """The workload's conditions are Python too, but for = and ->."""

    def term(node):
        match node:
            case ast.Name(name):
                return z3.Real(name)
            case ast.Constant(value):
                return z3.RealVal(str(value))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return OPERATORS[type(op)](term(left), term(right))
            case ast.BoolOp(op, values):
                return OPERATORS[type(op)](*map(term, values))
        raise ValueError(f"cannot read {ast.unparse(node)} in {condition}")

    sides = [term(ast.parse(side.replace(" = ", " == "), mode="eval").body) for side in condition.split(" -> ")]
    return sides[0] if len(sides) == 1 else z3.Implies(*sides)


class Judge:
    def __init__(self, knowledge, rules):
        self.solver = z3.SolverFor("QF_LRA")
        self.solver.add(*knowledge)
        self.rules = rules
        self.cpu = 0

    def model(self, *assumptions):
        """Returns a completion of the record in which the assumptions hold, or None."""
        array = (z3.Ast * len(assumptions))(*(a.as_ast() for a in assumptions))
        check, context, solver = z3.Z3_solver_check_assumptions, self.solver.ctx.ref(), self.solver.solver
        start = time.thread_time_ns()
        answer = check(context, solver, len(assumptions), array)
        self.cpu += time.thread_time_ns() - start
        return self.solver.model() if answer == z3.Z3_L_TRUE else None

    def outcomes(self, record):
        """Yields, for each rule, the truth values that completions give it."""
        shown = [(z3.Real(name), z3.RealVal(str(value))) for name, value in record.items()]
        self.solver.push()
        self.solver.add(*(field == value for field, value in shown))
        models = [self.model()]
        for rule in self.rules:
            left = z3.simplify(z3.substitute(rule, *shown))
            if z3.is_true(left) or z3.is_false(left) or models[0] is None:
                yield {z3.is_true(left)} if z3.is_true(left) or z3.is_false(left) else {True, False}
                continue
            seen = {z3.is_true(model.eval(rule, model_completion=True)) for model in models}
            if len(seen) == 1 and (model := self.model(z3.Not(rule) if True in seen else rule)) is not None:
                models.append(model)
                seen = {True, False}
            yield seen
        self.solver.pop()


def main(path):
    with open(path) as file:
        workload = json.load(file, parse_float=Decimal)
    judge = Judge([parse(line) for line in workload["Knowledge"]], [parse(rule) for rule in workload["Rules"]])
    counts = [Counter() for _ in judge.rules]
    for record in workload["Records"]:
        for count, seen in zip(counts, list(judge.outcomes(record))):
            if len(seen) == 1:
                count["proved" if True in seen else "refuted"] += 1
    json.dump({"cpu": judge.cpu, "records": len(workload["Records"]), "counts": dict(enumerate(counts))}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
