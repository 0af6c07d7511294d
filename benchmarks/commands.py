"""Wall time of whole commands, each in a new process, against starting Python with SymPy."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

PACMARGIN = str(Path(sys.executable).with_name("pacmargin"))
COMMANDS = {
    "--help": 9,
    "eval jw-thm-3.1 er_S=0.05 mu=20 d=10 n=10000 delta=0.05": 3,
    "verify": 3,
    "report": 1,
}


def seconds(arguments, repeats):
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(repeats):
            start = time.perf_counter()
            subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
            times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2]


if __name__ == "__main__":
    baseline = seconds([sys.executable, "-c", "import sympy"], 5)
    print(f"import sympy: {baseline:.2f} s")
    for command, repeats in COMMANDS.items():
        taken = seconds([PACMARGIN, *command.split()], repeats)
        print(f"{command.split()[0]}: {taken:.2f} s, {taken / baseline:.1f} times the baseline")
