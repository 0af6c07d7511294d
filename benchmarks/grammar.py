"""Fuzzes the grammar: any text must give a term or our own error, quickly and in little memory.

    python benchmarks/grammar.py [--texts 20000] [--seed 0]

The texts are the typed claims with random edits, and pieces of those repeated up to the limit on
length. Any other exception ends the run. The exit code is 1 if a text takes a second of CPU time.
"""

import argparse
import json
import random
import resource
import sys
import time
from contextlib import suppress
from pathlib import Path

from pacmargin.runtime.errors import InputError
from pacmargin.syntax.grammar.vocabulary import KEYWORDS, SYMBOLS
from pacmargin.syntax.parser import MAX_LENGTH, functions
from pacmargin.theory.texts import asked, parse_expression

CLAIMS = json.loads((Path(__file__).parent / "typed_claims.json").read_text(encoding="utf-8"))
SEEDS = [text for claim in CLAIMS for text in (claim["typed"], *claim["where"])]
SEEDS += [r"k, n \in \mathbb{N}", r"i \in \{1, \dots, n\}", r"\log_2^2 \hat{p}_1' < \sqrt[3]{|x|}"]
PIECES = [*SYMBOLS, *KEYWORDS, *sorted(functions()), *"xe19 ²₁'$", r"\hat", r"\text{", "1e9999"]


def fuzzed(generator):
    text = generator.choice(SEEDS)
    for _ in range(generator.randint(1, 3)):
        start = generator.randint(0, len(text))
        other = generator.choice(SEEDS)[generator.randrange(9) :][: generator.randrange(12)]
        piece = generator.choice(["", other, generator.choice(PIECES)])
        text = text[:start] + piece + text[start + generator.randrange(3) :]
    if generator.random() < 0.05:
        start = generator.randint(0, len(text))
        piece = text[start : start + generator.randint(1, 12)] or "x"
        most = (MAX_LENGTH - len(text)) // len(piece)
        text = text[:start] + piece * generator.choice([most, 45]) + text[start:]
    return text


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--texts", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    generator, slowest, read = random.Random(options.seed), (0.0, ""), 0
    parse_expression("x")
    ways = (parse_expression, lambda text: asked(text, []), lambda text: asked("x > 0", [text]))
    for _ in range(options.texts):
        text, way = fuzzed(generator), generator.choice(ways)
        start = time.process_time()
        try:
            with suppress(InputError):
                way(text)
                read += 1
        except Exception as error:
            error.add_note(f"The text was {text!r}")
            raise
        slowest = max(slowest, (time.process_time() - start, text))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{options.texts:,} texts, {read:,} read and the rest refused; peak {megabytes:.0f} MB")
    print(f"the slowest took {slowest[0]:.2f} s: {slowest[1][:70]!r}")
    return int(slowest[0] >= 1)


if __name__ == "__main__":
    sys.exit(main())
