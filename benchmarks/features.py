"""CPU time of each feature, small and at ten times the size, beside a floor or a plain alternative.

    python benchmarks/features.py [WORD...] [--against CHECKOUT] [--seed 0]

runs the cases whose names have one of the words. With another checkout, it runs them on that code
too, and gives the gain. To add a case, write a function of the size that prepares the inputs and
returns the work and its floor, and put `@case` on it. Work is a function without arguments, or the
words of a process.
"""

import argparse
import compileall
import json
import math
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
import tracemalloc
from contextlib import chdir, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import pacmargin as pm
from pacmargin.readers.files import read_dataset, read_margins
from pacmargin.readers.options import Options

PACMARGIN = [sys.executable, str(Path(sys.executable).with_name("pacmargin"))]
TEXT = "er_S + sqrt((KL + log(2*sqrt(n)/delta))/(2*n))"
ROUNDS, ENOUGH_SECONDS = 5, 4
CASES = []
rng = np.random.default_rng()  # seeded for each case


def case(name, size, floor, needs="numpy", memory=False):
    def register(prepare):
        if find_spec(needs):
            CASES.append((name, (size, 10 * size) if size else (None,), floor, memory, prepare))
        return prepare

    return register


def python(code):
    return [sys.executable, "-c", code]


def inputs(size):
    return {
        "er_S": rng.uniform(0.01, 0.3, size),
        "KL": rng.uniform(1, 500, size),
        "n": int(rng.integers(5_000, 60_000)),
        "delta": 0.05,
    }


def points(size):
    arrays = inputs(size)
    pairs = zip(arrays["er_S"].tolist(), arrays["KL"].tolist(), strict=True)
    return [arrays | {"er_S": risk, "KL": divergence} for risk, divergence in pairs]


def words(values):
    return [f"{name}={value}" for name, value in values.items()]


def quadratic(library, er_S, KL, n, delta):
    """pb-quadratic, as one would write it with NumPy or PyTorch."""
    half = (KL + math.log(2 * math.sqrt(n) / delta)) / (2 * n)
    return (library.sqrt(er_S + half) + library.sqrt(half)) ** 2


def bisected(er_S, KL, n, delta):
    """The kl bound, as one would write it."""
    budget, low, high = (KL + math.log(2 * math.sqrt(n) / delta)) / n, er_S, 1.0
    for _ in range(50):
        p = (low + high) / 2
        kl = er_S * math.log(er_S / p) + (1 - er_S) * math.log((1 - er_S) / (1 - p))
        low, high = (low, p) if kl > budget else (p, high)
    return high


@case("kl_inv, entries", 20_000, "60 steps of bisection in NumPy")
def _(size):
    q, c = rng.uniform(0.001, 0.5, size), 10 ** rng.uniform(-5, 0, size)

    def bisection():
        low, high, rest = q, np.ones_like(q), 1 - q
        for _ in range(60):
            middle = (low + high) / 2
            above = q * np.log(q / middle) + rest * np.log(rest / (1 - middle)) > c
            low, high = np.where(above, low, middle), np.where(above, middle, high)

    return lambda: pm.kl_inv(q, c), bisection


@case("enclose 20 kl inverses, digits", 100, "mpmath's Newton method, unproven")
def _(digits):
    pairs = [(f"{q:.4f}", f"{q / 9:.6f}") for q in rng.uniform(0.001, 0.5, 20)]
    starts = [float(pm.kl_inv(float(q), float(c))) for q, c in pairs]

    @mpmath.workdps(digits)
    def newton(q, c, start):
        q, c = mpmath.mpf(q), mpmath.mpf(c)
        mpmath.findroot(
            lambda p: q * mpmath.log(q / p) + (1 - q) * mpmath.log((1 - q) / (1 - p)) - c,
            start,
            solver="newton",
            df=lambda p: (p - q) / (p * (1 - p)),
        )

    return (
        lambda: [pm.enclose("kl_inv(q, c)", {"q": q, "c": c}, digits=digits) for q, c in pairs],
        lambda: [newton(*pair, start) for pair, start in zip(pairs, starts, strict=True)],
    )


@case("lambdify maurer, calls on scalars", 100, "bisection in Python")
def _(size):
    bound, at = pm.lambdify("maurer"), points(size)
    return lambda: [bound(**x) for x in at], lambda: [bisected(**x) for x in at]


@case("lambdify pb-quadratic, calls on scalars", 100, "the formula, unchecked")
def _(size):
    bound, at = pm.lambdify("pb-quadratic"), points(size)
    return lambda: [bound(**x) for x in at], lambda: [quadratic(np, **x) for x in at]


@case("gradient of maurer, calls on scalars", 100, "bisection in Python")
def _(size):
    bound, at = pm.lambdify("maurer"), points(size)
    return lambda: [bound.gradient(**x) for x in at], lambda: [bisected(**x) for x in at]


@case("gradient of maurer, entries", 100_000, "its value")
def _(size):
    bound, at = pm.lambdify("maurer"), inputs(size)
    return lambda: bound.gradient(**at), lambda: bound(**at)


@case("20 training steps on pb-quadratic, weights", 640, "the bound in PyTorch", needs="torch")
def _(size):
    import torch

    X, y = torch.randn(128, size // 10), torch.randint(10, (128,))
    weights = torch.zeros(size // 10, 10, requires_grad=True)
    optimiser = torch.optim.SGD([weights], lr=0.01)

    def train(bound):
        for _ in range(20):
            optimiser.zero_grad()
            chances = (X @ (weights + 0.03 * torch.randn_like(weights))).softmax(1)
            risk = 1 - chances[torch.arange(128), y].mean()
            bound(er_S=risk / 2, KL=50 * weights.square().sum(), n=10_000, delta=0.05).backward()
            optimiser.step()

    ours = pm.lambdify("pb-quadratic")
    return lambda: train(ours), lambda: train(lambda **at: quadratic(torch, **at))


def diagonal_kl(size, digits):
    b, s = rng.normal(size=size), rng.uniform(0.02, 0.05, size)
    a, c = b + 0.01 * s * rng.normal(size=size), s * rng.uniform(0.99, 1.01, size)
    return (
        lambda: pm.enclose("kl-diagonal-gaussian", {"a": a, "b": b, "c": c, "s": s}, digits=digits),
        lambda: (np.log(s / c) + (c**2 + (a - b) ** 2) / (2 * s**2) - 0.5).sum(),
    )


case("kl-diagonal-gaussian to 10 digits, weights", 20_000, "NumPy")(lambda m: diagonal_kl(m, 10))
case("kl-diagonal-gaussian to 15 digits, weights", 20_000, "NumPy")(lambda m: diagonal_kl(m, 15))


@case("evaluate pb-quadratic, calls", 100, "mpmath")
def _(size):
    at = points(size)

    def plain(er_S, KL, n, delta):
        half = (KL + mpmath.log(2 * mpmath.sqrt(n) / delta)) / (2 * n)
        return (mpmath.sqrt(er_S + half) + mpmath.sqrt(half)) ** 2

    return lambda: [pm.evaluate("pb-quadratic", x) for x in at], lambda: [plain(**x) for x in at]


@case("evaluate a text, calls", 100, "mpmath")
def _(size):
    at = points(size)

    def plain(er_S, KL, n, delta):
        return er_S + mpmath.sqrt((KL + mpmath.log(2 * mpmath.sqrt(n) / delta)) / (2 * n))

    return lambda: [pm.evaluate(TEXT, x) for x in at], lambda: [plain(**x) for x in at]


def optimised(source, values, size):
    margins = rng.normal(0.3, 0.15, size).clip(-1, 1)
    return (
        lambda: pm.optimise(source, margins, values | {"delta": 0.05}),
        lambda: [ndtr(-mu * margins).mean() for mu in np.geomspace(1, 1e4, 100)],
    )


for source, values in {
    "jw-thm-3.1": {"d": 10},
    "free-margin": {"d": 10, "s": 0.5},
    "mca-thm-3": {},
    "jw-prop-3.7-repaired": {"d": 10, "theta": 0.1},
}.items():
    scan = "one loss at 100 values of μ"
    case(f"optimise {source}, margins", 100_000, scan)(partial(optimised, source, values))


@case("compare, calls", 1, "evaluate maurer, twice for each row")
def _(size):
    at = points(size)
    calls = at * 2 * len(pm.compare(at[0]))
    return lambda: [pm.compare(x) for x in at], lambda: [pm.evaluate("maurer", x) for x in calls]


@case("curves of maurer and pb-lambda, points", 60, "bisection in Python, for each")
def _(size):
    at = points(2 * size)
    fixed = {name: value for name, value in at[0].items() if name != "n"}
    return (
        lambda: pm.curves(["maurer", "pb-lambda"], "n", fixed, points=size),
        lambda: [bisected(**x) for x in at],
    )


@case("sample_size of maurer, calls", 10, "20 bisections in Python, for each")
def _(size):
    at = points(size)
    fixed = [{name: value for name, value in x.items() if name != "n"} for x in at]
    return (
        lambda: [pm.sample_size("maurer", x, target=x["er_S"] + 0.05) for x in fixed],
        lambda: [bisected(**x) for x in at * 20],
    )


@case("crossover, digits", 10, "evaluate maurer 100 times")
def _(digits):
    at = points(100)
    return (
        lambda: pm.crossover("mca-eq-3", "mca-eq-13", "k", {"er_S": 0.1}, digits=digits),
        lambda: [pm.evaluate("maurer", x) for x in at],
    )


@case("coverage on coins, trials", 1000, "drawing the counts")
def _(size):
    scenario = {"distribution": "coins:log_count=400", "n": 10_000, "seed": int(rng.integers(99))}
    return (
        lambda: pm.coverage("pb-hoeffding", trials=size, **scenario),
        lambda: rng.binomial(10_000, 0.5, size),
    )


@case("coverage on margins, trials", 100, "drawing the samples, and their ndtr")
def _(size):
    scenario = {"distribution": "gaussian", "learner": "mean-difference", "n": 1000, "d": 10}
    mus = np.union1d(np.logspace(-3, 12, 16), np.logspace(-1, 4, 41))[:, None]  # its grid

    def trial():
        margins = np.sort(rng.standard_normal((1000, 10))[:, 0] + 2) / 4
        return ndtr(-mus * margins).mean(axis=1)

    return (
        lambda: pm.coverage("jw-thm-3.1", trials=size, **scenario),
        lambda: [trial() for _ in range(size)],
    )


def labelled(X):
    scores = X @ rng.normal(size=X.shape[1])
    return X, scores + scores.std() * rng.normal(size=len(scores)) / 2 > 0


def dense(size, width=20):
    return labelled(rng.normal(size=(size, width)))


def thin(size, width=2000):
    return labelled(sparse.random_array((size, width), density=20 / width, format="csr", rng=rng))


def certified_margins(d, mean, size):
    margins = rng.normal(mean, mean / 2, size).clip(-1, 1)
    return lambda: pm.certify_margins(margins, d), lambda: np.sort(margins)


for d, mean in [(10, 0.2), (math.inf, 0.01)]:
    name = f"certify_margins near {mean} with d = {d}, margins"
    case(name, 100_000, "a sort")(partial(certified_margins, d, mean))


def certified(model, draw, size):
    X, y = draw(size)
    model.fit(X[:20_000], y[:20_000])
    return lambda: pm.certify(model, X, y), lambda: model.decision_function(X)


for kind, (model, draw, size) in {
    "linear on 50 columns": (LinearSVC(), partial(dense, width=50), 100_000),
    "linear on 10⁶ sparse columns": (LinearSVC(dual=True), partial(thin, width=10**6), 10_000),
    "RBF": (SVC(gamma=0.05), dense, 2000),
    "degree 3": (SVC(kernel="poly", gamma=0.05, coef0=1), dense, 2000),
    "sparse RBF": (SVC(gamma=0.1), thin, 1000),
}.items():
    register = case(f"certify {kind}, rows", size, "`decision_function`", memory=True)
    register(partial(certified, model, draw))


@case("CertifiedSVC, rows", 500, "fitting an SVC with each of its 4 kernels")
def _(size):
    X, y = dense(size)
    models = [SVC(kernel="linear"), SVC(kernel="poly", degree=2), SVC(kernel="poly"), SVC()]
    return lambda: pm.CertifiedSVC().fit(X, y), lambda: [model.fit(X, y) for model in models]


@case("CertifiedClassifier, rows", 500, "one fit on all rows")
def _(size):
    (X, y), model = dense(size), make_pipeline(StandardScaler(), SVC())
    return lambda: pm.CertifiedClassifier(model).fit(X, y), lambda: model.fit(X, y)


def table(rows):
    X, y = dense(rows)
    return pd.DataFrame(X.round(6)).add_prefix("x").assign(label=y.astype(int))


def reading(kind, numbers, **options):
    path = Path(f"table.{kind}")
    getattr(table(numbers // 20), f"to_{kind}")(path, index=False, **options)
    baseline = getattr(pd, f"read_{kind}")
    return lambda: read_dataset(path, Options()), lambda: baseline(path, **options)


reader = partial(case, size=100_000, floor="pandas", memory=True)
reader("read Parquet, numbers", needs="pyarrow")(partial(reading, "parquet"))
reader("read CSV, numbers")(partial(reading, "csv"))
reader("read CSV with decimal commas, numbers")(partial(reading, "csv", sep=";", decimal=","))


@reader("read a column of margins, numbers")
def _(size):
    path = Path("margins.csv")
    pd.DataFrame({"margin": rng.uniform(-1, 1, size)}).to_csv(path, index=False)
    return lambda: read_margins(path, Options()), lambda: pd.read_csv(path)


@reader("read libsvm, numbers", floor="scikit-learn")
def _(size):
    path, (X, y) = Path("table.svm"), dense(size // 20)
    dump_svmlight_file(X.round(6), y, str(path))
    return lambda: read_dataset(path, Options()), lambda: load_svmlight_file(path)


def inequality():
    return "log(1 + {0}*x^2) <= {0}*x^2".format(rng.integers(2, 10**6))


def bound():
    return f"er_D <= {TEXT.replace('2*sqrt', f'{rng.integers(2, 10**6)}*sqrt')}"


def paper(displays):
    claims = (inequality().replace("*", " ").replace("<=", r"\le") for _ in range(displays))
    body = "".join(f"% pacmargin: prove\n\\[ \\{claim} \\]\n" for claim in claims)
    Path("paper.tex").write_text(f"\\begin{{document}}\n{body}\\end{{document}}\n")
    return "paper.tex"


def calls(function, unit, size, arguments):
    """In a new Python, since a worker's time is counted only when it ends."""
    case(f"{function} in a new Python, {unit}", size, "importing sympy, z3")(
        lambda size: (
            python(f"import pacmargin; assert all(map(pacmargin.{function}, {arguments(size)}))"),
            python("import sympy, z3"),
        )
    )


calls("prove", "claims", 2, lambda m: [inequality() for _ in range(m)])
calls("decide", "bounds", 1, lambda m: [bound() for _ in range(m)])
calls("audit", "displays", 2, lambda m: [paper(m)])
calls("verify", "maurer", None, lambda m: ["maurer"])


def saved(path, *arguments):
    subprocess.run([*PACMARGIN, *map(str, arguments), "-o", path], check=True, capture_output=True)
    return path


def csv_file(rows):
    table(rows).to_csv("table.csv", index=False)
    return "table.csv"


def point(**changes):
    return words(points(1)[0] | changes)


def command(name, size, libraries, arguments):
    """`arguments` is a function of the size. The floor is to import what the command must."""
    case(f"command {name}", size, f"importing {libraries}")(
        lambda size: ([*PACMARGIN, *map(str, arguments(size))], python(f"import {libraries}"))
    )


COINS = ["pb-hoeffding", "--distribution=coins:log_count=400", "--n=10000"]
CLOUDS = ["jw-thm-3.1", "--distribution=gaussian", "--learner=mean-difference", "--n=1000"]
CURVES = ["maurer", "pb-lambda", "er_S=0.05", "delta=0.05", "--against=n", "--plot=curves.png"]
THEOREM = ["theorem.json", "verify", "jw-thm-3.1"]

command("--help", None, "click", lambda m: ["--help"])
command("eval maurer, digits", 15, "flint", lambda m: ["eval", "maurer", *point(), "--digits", m])
command("eval of a text, digits", 15, "flint", lambda m: ["eval", TEXT, *point(), "--digits", m])
command("compare, n", 10_000, "flint, numpy", lambda m: ["compare", *point(n=m)])
command("curves, KL", 30, "matplotlib.pyplot", lambda m: ["curves", *CURVES, f"KL={m}"])
command("prove", None, "sympy, z3", lambda m: ["prove", inequality()])
command("decide", None, "sympy, z3", lambda m: ["decide", bound()])
command("audit, displays", 2, "sympy, z3", lambda m: ["audit", paper(m)])
command("list", None, "sympy, z3", lambda m: ["list"])
command("show", None, "sympy, z3", lambda m: ["show", "jw-thm-3.1"])
command("verify of one theorem", None, "sympy, z3", lambda m: ["verify", "jw-thm-3.1"])
command("verify of all", None, "sympy, z3", lambda m: ["verify"])
command("check of a theorem", None, "z3", lambda m: ["check", saved(*THEOREM)])
for name, scenario, size in [("coins", COINS, 1000), ("margins", CLOUDS, 100)]:
    arguments = partial(lambda words, m: ["simulate", *words, "--trials", m], scenario)
    command(f"simulate on {name}, trials", size, "scipy.stats", arguments)
command("certify, rows", 500, "sklearn.svm", lambda m: ["certify", csv_file(m)])
command(
    "check of a certificate, rows",
    500,
    "flint, numpy",
    lambda m: ["check", saved("certificate.json", "certify", csv_file(m))],
)


@case("command study, repeats", 1, "its fits and test errors, in a new Python")
def _(size):
    plain = f"""
from sklearn import datasets, model_selection, preprocessing, svm
X, y = datasets.load_breast_cancer(return_X_y=True)
folds = model_selection.RepeatedKFold(n_repeats={size})
for degree in range(1, 7):
    model = svm.SVC(kernel="poly", gamma=1, coef0=1, degree=degree)
    model_selection.cross_val_score(model, preprocessing.minmax_scale(X), y, cv=folds)
"""
    return [*PACMARGIN, "study", "--repeats", str(size)], python(plain)


command("report", None, "sklearn.svm", lambda m: ["report"])


def cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def milliseconds(work):
    start = cpu_time()
    if callable(work):
        work()
    else:
        subprocess.run(work, check=True, capture_output=True)
    return 1000 * (cpu_time() - start)


def best_times(*works):
    """The best of several alternating rounds, of which slow work has fewer."""
    rounds = []
    while len(rounds) < ROUNDS and np.sum(rounds) < 1000 * ENOUGH_SECONDS:
        rounds.append(list(map(milliseconds, works)))
    return np.min(rounds, axis=0)


def megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def prepared(prepare, sizes, seed):
    """The work and its floor at each size, with a folder to themselves."""
    for size in sizes:
        rng.bit_generator.state = np.random.PCG64(seed).state
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            yield prepare(size)


def times_at(checkout):
    """Each case's times with that checkout's code, if it has the feature."""
    layers = tomllib.loads((checkout / "pyproject.toml").read_text())["tool"]["setuptools"]
    with tempfile.TemporaryDirectory() as folder:
        for package, source in layers["package-dir"].items():
            shutil.copytree(checkout / source, Path(folder, *package.split(".")))
        compileall.compile_dir(folder, quiet=1)
        again = [sys.executable, __file__, *sys.argv[1:], "--times-only"]
        return json.loads(subprocess.check_output(again, env=os.environ | {"PYTHONPATH": folder}))


def shown(numbers, unit=""):
    return "; ".join(f"{float(f'{x:.2g}'):,g}" for x in numbers) + unit


def print_times(cases, seed):
    times = {}
    for name, sizes, _, _, prepare in cases:
        with suppress(AttributeError, ValueError, RuntimeError, subprocess.CalledProcessError):
            times[name] = [best_times(work)[0] for work, _ in prepared(prepare, sizes, seed)]
    print(json.dumps(times))


def print_table(cases, seed, before):
    heads = ["Work, and unit of size", "Size", "Time", "Baseline", "Its time", "Ratio", "Memory"]
    heads += ["Gain"] if before else []
    print("|", " | ".join(heads), "|\n|" + "---|" * len(heads))
    for name, sizes, floor, memory, prepare in cases:
        times, peaks = [], []
        for work, plain in prepared(prepare, sizes, seed):
            times.append(best_times(work, plain))
            peaks += [megabytes(work)] if memory else []
        ours, theirs = np.transpose(times)
        cells = [name, "; ".join(f"{size:,}" for size in sizes if size), shown(ours, " ms"), floor]
        cells += [shown(theirs, " ms"), shown(ours / theirs), shown(peaks, " MB") if peaks else ""]
        if before:
            cells.append(shown(before[name] / ours) if name in before else "new")
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--times-only", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    chosen = [entry for entry in CASES if any(word in entry[0] for word in given.words)]
    if given.times_only:
        print_times(chosen, given.seed)
    else:
        print_table(chosen, given.seed, given.against and times_at(given.against))
