"""Finds the entries whose value an overflow or an underflow on the way has spoilt."""

from collections.abc import Callable
from functools import lru_cache, reduce
from itertools import count
from typing import Any

import numpy as np

from pacmargin.kernel.terms import Term, call, number, subterms
from pacmargin.numerics.floats.arrays import Values, program
from pacmargin.numerics.floats.entrywise import where
from pacmargin.numerics.floats.patterns import log_Phi, nudged

# NumPy reports when its own routines leave the range of float64, but these do so in silence.
_TAILS = {"Phibar", "log_Phi", "erfc", "truncated_loss"}
_SILENT = {*_TAILS, "rgamma", "Gamma", "factorial", "binomial", "kl"}
_MAY_LEAVE = {"number", "power", "exp", "expm1", "cosh", "sinh", *_SILENT}


@lru_cache(maxsize=1024)
def careful_program(terms: tuple[Term, ...]) -> Callable[[Values], list[Any]]:
    """As `program`, with NaN where a value moves once each part is kept inside the range."""
    run = program(terms)
    parts = [part for term in terms for part in subterms(term)]
    is_silent = any(_kind(part) in _SILENT or _is_extreme(part) for part in parts)

    def careful(values: Values) -> list[Any]:
        events = []
        with np.errstate(all="ignore", over="call", under="call", call=lambda *_: events.append(1)):
            found = run(values)
        if not (events or is_silent):
            return found
        with np.errstate(all="ignore"):
            return list(map(_where_alike, found, _nudged_program(terms, bool(events))(values)))

    return careful


def _kind(term: Term) -> str:
    return term.name if term.op == "defined" else term.op


def _is_extreme(term: Term) -> bool:
    return term.op == "number" and term.label != 0 and not 1e-305 < abs(term.label) < 1e305


def _where_alike(value: Any, moved: Any) -> Any:
    is_alike = (value == moved) | (abs(value - moved) <= 1e-13 * abs(moved) + 1e-300)
    return where(is_alike, value, np.nan)


@lru_cache(maxsize=1024)
def _nudged_program(terms: tuple[Term, ...], with_sums: bool) -> Callable[[Values], list[Any]]:
    rooms, done = count(2), dict[Term, Term]()  # each part moves by its own amount

    def kept(term: Term) -> Term:
        operands = term.args[1:] if term.op == "defined" else term.args or (number(1),)
        return nudged(term, next(rooms), operands[0], operands[-1])

    def visit(term: Term) -> Term:
        if term.op == "lambda" or (not term.args and not _is_extreme(term)):
            return term
        if term.op == "log" and term.args[0].op == "number":  # it is found in Arb
            return term
        if term.op == "log" and term.args[0].op in ("exp", "mul", "power"):
            return visit(_log_of_size(term.args[0]))
        if term not in done:
            parts = tuple(map(visit, term.args))
            if term.op == "mul":
                done[term] = reduce(lambda a, b: kept(a * b), parts)
            elif term.op == "add" and with_sums:  # only a true 0 or ∞ is one in the mean too
                mean = Term("add", tuple(part / len(parts) for part in parts))
                done[term] = nudged(Term("add", parts), next(rooms), mean, mean)
            else:
                whole = Term(term.op, parts, term.label)
                done[term] = kept(whole) if _kind(term) in _MAY_LEAVE else whole
        return done[term]

    return program(tuple(map(visit, terms)))


def _log_of_size(term: Term) -> Term:
    """Part by part, since those may leave the range where their logarithm does not."""
    match term.op:
        case "exp":
            return term.args[0]
        case "mul":
            return call("add", *map(_log_of_size, term.args))
        case "power":
            return term.args[1] * _log_of_size(term.args[0])
        case "Phibar":
            return log_Phi(-term.args[0])
        case "number":
            return call("log", abs(term.label))
    return call("log", call("abs", term))
