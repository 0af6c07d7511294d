"""The functions that bounds are written in, as SymPy functions. Logarithms are natural."""

from typing import Any

from sympy import Expr, Function, S, exp, log, pi, sqrt
from sympy.core.function import Application
from sympy.logic.boolalg import Boolean


def normal_density(x: Expr) -> Expr:
    return exp(-(x**2) / 2) / sqrt(2 * pi)


class RealFunction(Function):
    """Real wherever it is defined; evaluating it elsewhere is an error."""

    is_extended_real = True


class Phi(RealFunction):
    """The standard normal distribution function."""

    nargs = 1

    @classmethod
    def eval(cls, x: Expr) -> Expr | None:
        return {S.Zero: S.Half, S.Infinity: S.One, S.NegativeInfinity: S.Zero}.get(x)

    def fdiff(self, argindex: int = 1) -> Expr:
        return normal_density(self.args[0])


class Phibar(RealFunction):
    """The upper tail of the standard normal distribution. McAllester writes it Φ."""

    nargs = 1

    @classmethod
    def eval(cls, x: Expr) -> Expr | None:
        return {S.Zero: S.Half, S.Infinity: S.Zero, S.NegativeInfinity: S.One}.get(x)

    def fdiff(self, argindex: int = 1) -> Expr:
        return -normal_density(self.args[0])


class kl(RealFunction):
    """kl(q‖p) between Bernoulli laws, for q and p in [0, 1], with 0·ln 0 = 0. It may be +∞."""

    nargs = 2

    @classmethod
    def eval(cls, q: Expr, p: Expr) -> Expr | None:
        if q == 0 and not p.is_number:
            return -log(1 - p)
        return None


class kl_plus(RealFunction):
    """kl(q‖p) for q < p and else 0, for q in [0, 1] and any p ≤ 1."""

    nargs = 2


class kl_inv(RealFunction):
    """The largest p in [0, 1] with kl(q‖p) ≤ c, for q in [0, 1] and c ≥ 0."""

    nargs = 2


class kl_inv_lower(RealFunction):
    """The smallest p in [0, 1] with kl(q‖p) ≤ c, for q in [0, 1] and c ≥ 0."""

    nargs = 2


class log_plus(RealFunction):
    """max(0, ln x), for x ≥ 0."""

    nargs = 1


class xi(RealFunction):
    """ξ(n) = Σ_j C(n,j) (j/n)^j (1 − j/n)^(n−j), for integers n ≥ 1."""

    nargs = 1


class clopper_pearson(RealFunction):
    """clopper_pearson(q, n, δ): the largest p with P(Binomial(n, p) ≤ n·q) ≥ δ."""

    nargs = 3


class cone_loss(RealFunction):
    """cone_loss(μ, m, θ, d): P(cos(w, yx) ≤ θ) for w ~ N(μŵ, I_d), at an example of margin m.

    It is defined for μ ≥ 0, m in [−1, 1], θ in [0, 1] and integers d ≥ 1.
    """

    nargs = 4


class truncated_loss(RealFunction):
    """truncated_loss(μ, m, t): P(y⟨w,x⟩ ≤ t) for w ~ N(0, I) given ⟨w,ŵ⟩ ≥ μ, at margin m.

    It is defined for μ ≥ 0 and m in [−1, 1]; x has length 1.
    """

    nargs = 3


class indicator(RealFunction):
    """1 where its condition holds and 0 elsewhere."""

    nargs = 1

    @classmethod
    def eval(cls, condition: Boolean) -> Expr | None:
        return {S.true: S.One, S.false: S.Zero}.get(condition)


class integer(Application, Boolean):
    """The hypothesis that its argument is an integer."""

    @classmethod
    def eval(cls, x: Expr) -> Boolean | None:
        return (S.true if x.is_Integer else S.false) if x.is_Rational else None

    def _latex(self, printer: Any) -> str:
        return rf"{printer._print(self.args[0])} \in \mathbb{{Z}}"
