"""The conditions under which a term means something."""

from collections.abc import Iterator
from math import inf

import sympy
from sympy import And, Basic, Ge, Gt, Implies, Le, Lt, Ne, Or, S, exp, log, oo

from pacmargin.prover.calculus.binding import fresh, substitute
from pacmargin.prover.calculus.errors import Unjustified
from pacmargin.prover.calculus.forms import involves_infinity, is_normal_moment, may_be_infinite
from pacmargin.prover.calculus.signs import confirm_signs
from pacmargin.theory import terms
from pacmargin.theory.functions import RealFunction, indicator, integer
from pacmargin.theory.notation import text
from pacmargin.theory.rewriting import PIECEWISE
from pacmargin.theory.symbols import d, n

Conditions = Iterator[Basic]

_ARGUMENT_SORTS: dict[type, tuple[type, ...]] = {
    terms.Margin: (terms.Direction, terms.Example),
    terms.Score: (terms.Classifier, terms.Example),
    terms.Alignment: (terms.Classifier, terms.Direction),
    terms.Norm: (terms.Classifier,),
    terms.Offset: (terms.Classifier,),
}
_ASSUMPTION = {Gt: "is_positive", Ge: "is_nonnegative", Ne: "is_nonzero"}


def _ill_formed(term: Basic, expected: str) -> Unjustified:
    return Unjustified(f"{text(term)} is not {expected}")


def _sign(relation: type, term: Basic) -> Conditions:
    confirm_signs(term)
    if involves_infinity(term) or not getattr(term, _ASSUMPTION[relation]):
        yield relation(term, 0, evaluate=False)


def _guarded(guard: Basic, conditions: Conditions) -> Conditions:
    for condition in conditions:
        yield condition if guard is S.true else Implies(guard, condition, evaluate=False)


def of_formula(formula: Basic) -> Conditions:
    if formula.is_Relational:
        for side in formula.args:
            if side not in (oo, -oo):
                yield from of_extended(side)
    elif isinstance(formula, Implies):
        yield from of_formula(formula.args[0])
        yield from _guarded(formula.args[0], of_formula(formula.args[1]))
    elif isinstance(formula, And | Or | sympy.Not):
        for part in formula.args:
            yield from of_formula(part)
    elif isinstance(formula, integer):
        yield from of_real(formula.args[0])
    elif isinstance(formula, terms.ForAll):
        variable, body = formula.args
        if not variable.is_Symbol or variable in (n, d) or _is_other_sort(variable):
            raise _ill_formed(variable, "a variable that ForAll can bind")
        yield from of_formula(substitute(body, {variable: fresh(variable)}))
    elif isinstance(formula, terms.Tends):
        if not formula.args[0].is_Symbol or not all(map(terms.is_plain, formula.args)):
            raise _ill_formed(formula, "a limit of real numbers")
        yield from of_real(formula.args[2])
    elif formula not in (S.true, S.false):
        raise _ill_formed(formula, "a condition")


def _is_other_sort(variable: Basic) -> bool:
    return isinstance(variable, terms.Sorted) and variable not in (terms.z, terms.w)


def of_real(term: Basic) -> Conditions:
    yield from of_extended(term)
    if may_be_infinite(term):
        yield And(Lt(term, oo, evaluate=False), Gt(term, -oo, evaluate=False))


def of_extended(term: Basic) -> Conditions:
    """For a term that may be ±∞."""
    confirm_signs(term)
    if term.is_Add or term.is_Mul or isinstance(term, exp):
        for part in term.args:
            yield from of_extended(part)
        wild = [part for part in term.args if may_be_infinite(part)]
        if term.is_Add and len(wild) > 1:
            below = And(*(Lt(part, oo, evaluate=False) for part in wild))
            yield Or(below, And(*(Gt(part, -oo, evaluate=False) for part in wild)))
    elif isinstance(term, log):
        yield from of_extended(term.args[0])
        yield from _sign(Gt, term.args[0])
    elif term.is_Pow:
        yield from _of_power(*term.args)
    elif isinstance(term, indicator):
        yield from of_formula(term.args[0])
    elif isinstance(term, (RealFunction, terms.BigO, *PIECEWISE)):
        yield from _of_call(term)
    elif isinstance(term, terms.RealTerm):
        yield from _of_opaque(term)
    elif isinstance(term, terms.Sorted) or not (
        term.is_Symbol or term.is_Rational or term in (S.Pi, S.Exp1)
    ):
        raise _ill_formed(term, "an exact real term that the checker knows")


def _of_power(base: Basic, exponent: Basic) -> Conditions:
    yield from of_real(base)
    yield from of_real(exponent)
    if not exponent.is_Integer:
        yield from _sign(Ge if exponent.is_Rational and exponent > 0 else Gt, base)
    elif exponent <= 0:
        yield from _sign(Ne, base)


def _of_call(call: Basic) -> Conditions:
    for argument in call.args:
        yield from of_real(argument)
    for parameter, argument in zip(getattr(call, "parameters", ()), call.args, strict=False):
        if parameter.whole:
            yield integer(argument, evaluate=False)
        if parameter.positive:
            yield from _sign(Gt, argument)
        if terms.is_share(argument) and parameter.low <= 0 and parameter.high >= 1:
            continue
        if parameter.low > -inf:
            yield Ge(argument, sympy.Rational(parameter.low), evaluate=False)
        if parameter.high < inf:
            yield Le(argument, sympy.Rational(parameter.high), evaluate=False)


def _of_opaque(term: terms.RealTerm) -> Conditions:
    if isinstance(term, terms.Expect):
        yield from _of_expectation(term)
    elif isinstance(term, terms.Divergence):
        laws = term.args
        if {terms.variable_of(law) for law in laws} not in ({terms.w}, {terms.u}) or term.has(
            terms.Above
        ):
            raise _ill_formed(term, "between two laws of classifiers, or two normal laws")
        for law in laws:
            yield from of_law(law)
    elif isinstance(term, terms.Apply):
        if not isinstance(term.args[0], terms.Loss | terms.Nonnegative | terms.RealValued):
            raise _ill_formed(term.args[0], "a function variable")
        for argument in term.args[1:]:
            if not isinstance(argument, terms.Example | terms.Classifier | terms.ExampleLaw):
                yield from of_real(argument)
    elif isinstance(term, terms.TailQuantile):
        yield from of_real(term.args[0])
        yield And(Gt(term.args[0], 0, evaluate=False), Lt(term.args[0], 1, evaluate=False))
    elif tuple(map(type, term.args)) != _ARGUMENT_SORTS.get(type(term)):
        raise _ill_formed(term, "well formed")


def _of_expectation(mean: terms.Expect) -> Conditions:
    law, body = mean.args
    yield from of_law(law)
    variable = terms.variable_of(law)
    renamed = {variable: fresh(variable)}
    body, support = substitute(body, renamed), substitute(terms.support_of(law), renamed)
    if is_normal_moment(mean):
        yield from of_real(body)
        return
    yield from _guarded(support, of_extended(body))
    if not terms.is_share(body):
        yield from _guarded(support, _sign(Ge, body))


def of_law(law: Basic) -> Conditions:
    if isinstance(law, terms.Law) and law.variable in law.free_symbols:
        raise _ill_formed(law, f"free of the variable {text(law.variable)} that it binds")
    if isinstance(law, terms.Gaussian | terms.Normal):
        mean, scale = law.args
        yield from of_real(mean / terms.w_hat if isinstance(law, terms.Gaussian) else mean)
        yield from of_real(scale)
        yield from _sign(Gt, scale)
    elif isinstance(law, terms.Lifted) and tuple(map(type, law.args)) == (
        terms.Gaussian,
        terms.Normal,
    ):
        for part in law.args:
            yield from of_law(part)
    elif isinstance(law, terms.Above) or (
        isinstance(law, terms.Truncated) and law.args[1] == terms.w_hat
    ):
        yield from of_real(law.args[0])
    elif law != terms.samples and not isinstance(law, terms.ExampleLaw | terms.ClassifierLaw):
        raise _ill_formed(law, "a law")
