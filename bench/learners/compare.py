"""Compares `pacstream learn` with scikit-learn's tree of depth 4 and with RIPPER, and prints the table of README.md.

    python compare.py PACSTREAM FOLDER [--half tuning|reported] [--shuffles N]

FOLDER has the files that TABLES names. All three learn from the same records and are tested on the same others.
"""

import argparse
import json
import pathlib
import re
import subprocess
import tempfile
import warnings

import numpy as np
import pandas as pd
import wittgenstein
from sklearn import datasets
from sklearn.tree import DecisionTreeClassifier

MOST_RECORDS = 1500
BLANKED = 0.15  # of the cells, in the runs with gaps

ADULT = "age workclass fnlwgt education education_num marital occupation relationship race sex gain loss hours country income"


def file(name, **options):
    return lambda folder: pd.read_csv(folder / name, keep_default_na=False, na_values=["", "NA", "?"], **options)


def bundled(load):
    return lambda _: load(as_frame=True).frame


# Each has its reader, the column of the target, the target, and the columns that name a record or give the target away.
# In alphabetical order they go to the two halves in turn. Only the tuning half may guide a change to the learners.
TABLES = {
    "adult": (file("adult.data.gz", names=ADULT.split(), skipinitialspace=True), "income", lambda y: y == ">50K", []),
    "birdstrikes": (file("birdstrikes.csv"), "Effect Amount of damage", lambda y: y != "None",
                    ["Flight Date", "Cost Other", "Cost Repair", "Cost Total $"]),
    "boys": (file("boys.csv"), "age", lambda y: y > 12, []),
    "breast cancer": (bundled(datasets.load_breast_cancer), "target", lambda y: y == 0, []),
    "diabetes": (bundled(lambda as_frame: datasets.load_diabetes(as_frame=as_frame, scaled=False)), "target", lambda y: y > 140, []),
    "digits": (bundled(datasets.load_digits), "target", lambda y: y >= 5, []),
    "electricity": (file("elec2.csv.gz"), "class", lambda y: y == 1, []),
    "flights": (file("flights.csv.gz"), "arr_delay", lambda y: y > 15, ["arr_time", "air_time", "tailnum"]),
    "iris": (bundled(datasets.load_iris), "target", lambda y: y == 1, []),
    "mushroom": (file("mushroom.csv"), "class", lambda y: y == "p", []),
    "nyc weather": (file("nyc_weather.csv.gz"), "precip", lambda y: y > 0, ["time_hour"]),
    "penguins": (file("penguins.csv"), "sex", lambda y: y == "male", []),
    "pima": (file("pima2.csv"), "diabetes", lambda y: y == "pos", []),
    "vote": (file("vote.csv"), "Class", lambda y: y == "republican", []),
    "wine": (bundled(datasets.load_wine), "target", lambda y: y == 1, []),
    "zoo": (file("zoo.csv"), "predator", lambda y: y, ["animal"]),
}
HALVES = {"tuning": sorted(TABLES)[0::2], "reported": sorted(TABLES)[1::2]}


def load(name, folder):
    read, column, target, dropped = TABLES[name]
    table = read(folder).dropna(subset=column)
    fields = table.drop(columns=[column, *dropped])
    fields = fields.astype({c: float for c in fields.select_dtypes(bool)})
    fields.columns = [f"f{i}" for i in range(fields.shape[1])]
    return fields, target(table[column]).astype(bool)


def draw(fields, labels, seed, gaps):
    random = np.random.default_rng(seed)
    rows = random.permutation(len(fields))[:MOST_RECORDS]
    x = fields.iloc[rows].reset_index(drop=True)
    if gaps:
        x = x.mask(random.random(x.shape) < BLANKED)
    return x, labels.iloc[rows].to_numpy()


def held_out(records):
    """The records that `learn` holds out: those whose number from 1, through SplitMix64, is a multiple of 4."""
    x = np.arange(1, records + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return (x ^ x >> np.uint64(31)) % np.uint64(4) == 0


def literals(rule):
    """Counts each mention of a field, has() included."""
    return len(re.findall(r"\bf\d+\b", re.sub(r'"[^"]*"', "", rule)))


def pacstream(binary, x, y, test):
    with tempfile.NamedTemporaryFile(suffix=".csv") as table:
        x.assign(y=y).to_csv(table.name, index=False, float_format="%.10g")
        command = [binary, "learn", table.name, "--target", "y", "--equal-records", "independent", "--json"]
        learned = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    tested = learned["tested"]
    if (tested["right"] + tested["wrong"] + tested["abstained"], tested["positives"]) != (test.sum(), y[test].sum()):
        raise RuntimeError("pacstream held out other records than its peers are tested on")
    return tested["right"] / test.sum(), literals(learned["rule"])  # so an abstention is a mistake


def tree(x, y, test):
    x = pd.get_dummies(x).to_numpy(float)
    model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(x[~test], y[~test])
    nodes = model.tree_

    def leaves(node):
        """The answer and depth of each leaf, once splits whose two sides agree are merged."""
        if nodes.children_left[node] < 0:
            return [(model.classes_[nodes.value[node].argmax()], 0)]
        below = leaves(nodes.children_left[node]) + leaves(nodes.children_right[node])
        if len({answer for answer, _ in below}) == 1:
            return [(below[0][0], 0)]
        return [(answer, depth + 1) for answer, depth in below]

    return model.score(x[test], y[test]), sum(depth for answer, depth in leaves(0) if answer)


def ripper(x, y, test):
    texts = x.columns.difference(x.select_dtypes("number").columns)
    x = x.fillna({c: "absent" for c in texts}).astype({c: object for c in texts})
    model = wittgenstein.RIPPER(random_state=0)
    model.fit(x[~test].reset_index(drop=True), y[~test], pos_class=True)
    return np.mean(np.array(model.predict(x[test].reset_index(drop=True))) == y[test]), model.ruleset_.count_conds()


def print_row(name, results):
    print(f"| {name} | " + " | ".join(f"{100 * accuracy:.1f} ({size:.0f})" for accuracy, size in np.reshape(results, (-1, 2))) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pacstream")
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--half", choices=HALVES, default="reported")
    parser.add_argument("--shuffles", type=int, default=5)
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # RIPPER warns of each rule set that is empty
    print("| table | `learn` | tree | RIPPER | `learn`, gaps | tree, gaps | RIPPER, gaps |\n" + "|---" * 7 + "|")
    means = []
    for name in HALVES[options.half]:
        fields, labels = load(name, options.folder)
        runs = []
        for seed in range(options.shuffles):
            for gaps in (False, True):
                x, y = draw(fields, labels, seed, gaps)
                test = held_out(len(y))
                runs.append([pacstream(options.pacstream, x, y, test), tree(x, y, test), ripper(x, y, test)])
        means.append(np.reshape(runs, (options.shuffles, -1)).mean(axis=0))
        print_row(name, means[-1])
    print_row("mean", np.mean(means, axis=0))


if __name__ == "__main__":
    main()
