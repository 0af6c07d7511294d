"""What the study's four bounds cost, against fitting and predicting, on the first fold.

Usage: python benchmarks/study_overhead.py [DATA_FOLDER [PRESET]]
"""

import sys
from fractions import Fraction
from pathlib import Path
from time import process_time

import numpy as np

from pacmargin.study.protocol import Protocol
from pacmargin.study.sets import bundled_wdbc, load_folder
from pacmargin.study.svm import bounds, error_rate, fit_and_test


def timed(function, *arguments):
    start = process_time()
    return function(*arguments), process_time() - start


def seconds(protocol, data, degree):
    """Fitting and predicting the test rows; predicting the training rows; the bounds."""
    train, test = protocol.split(data, 0)
    kernel = protocol.kernel(data.X.shape[1])
    (model, _), fitting = timed(fit_and_test, train, test, *kernel, degree)
    return (
        fitting,
        timed(error_rate, model, train)[1],
        timed(bounds, model, train, protocol.delta)[1],
    )


def show(name, fitting, predicting, bounding):
    print(
        f"{name:<14}{fitting:>9.2f}{predicting:>9.2f}{bounding:>9.2f}"
        f"{bounding / (fitting + predicting):>9.2f}{bounding / fitting:>12.2f}"
    )


def main(folder=None, preset="reference"):
    sets = load_folder(Path(folder), None) if folder else [bundled_wdbc()]
    protocol = Protocol(preset, (1, 2, 3, 4, 5, 6), 1, Fraction(1, 20), 0)
    seconds(protocol, bundled_wdbc(), 1)  # The statements are compiled once per process.
    print("CPU seconds    fit+test    train   bounds    ratio  ÷ fit+test")
    total = np.zeros(3)
    for data in sets:
        spent = np.sum([seconds(protocol, data, degree) for degree in protocol.degrees], axis=0)
        show(data.name, *spent)
        total += spent
    show("all", *total)


if __name__ == "__main__":
    main(*sys.argv[1:])
