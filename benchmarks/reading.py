"""The readers against pandas and scikit-learn on clean files, at two sizes.

Usage: python benchmarks/reading.py
"""

import tempfile
import tracemalloc
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from pacmargin.readers.files import read_dataset, read_margins
from pacmargin.readers.options import Options

COLUMNS = 20


def cases(path, cells):
    """Write each kind of file in turn; yield its name, our reader and the baseline."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(cells // COLUMNS, COLUMNS)).round(6)
    y = np.sign(X[:, 0] + 1e-9)
    table = pd.DataFrame(X).add_prefix("x").assign(label=y)
    table.to_csv(path, index=False)
    yield "CSV", read_dataset, pd.read_csv
    table.to_csv(path, index=False, sep=";", decimal=",")
    yield "decimal commas", read_dataset, lambda path: pd.read_csv(path, sep=";", decimal=",")
    dump_svmlight_file(X, y, str(path))
    yield "libsvm", read_dataset, load_svmlight_file
    pd.DataFrame({"margin": rng.uniform(-1, 1, cells)}).to_csv(path, index=False)
    yield "margins", read_margins, pd.read_csv


def seconds(function, *arguments):
    times = []
    for _ in range(3):
        start = process_time()
        function(*arguments)
        times.append(process_time() - start)
    return min(times)


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data"
        small = {name: seconds(read, path, Options()) for name, read, _ in cases(path, 100_000)}
        print("1,000,000 numbers  CPU seconds  ÷ baseline  ÷ a tenth of them  memory ÷ file")
        for name, read, baseline in cases(path, 1_000_000):
            ours = seconds(read, path, Options())
            tracemalloc.start()
            read(path, Options())
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(
                f"{name:<18}{ours:>12.2f}{ours / seconds(baseline, path):>12.1f}"
                f"{ours / small[name]:>19.1f}{peak / path.stat().st_size:>15.1f}"
            )


if __name__ == "__main__":
    main()
