import pickle

import mpmath
import pytest
import sympy
from sympy import Rational, exp, log, oo

from pacmargin.runtime.errors import InputError
from pacmargin.theory import functions as f

x, y = sympy.symbols("x y", real=True)
tenth = Rational(1, 10)


def test_special_values():
    assert f.kl(0, x) == -log(1 - x)
    assert (f.kl(tenth, tenth), f.kl(tenth, 0), f.kl(1, tenth)) == (0, oo, log(10))
    assert (f.kl_inv(tenth, 0), f.kl_inv(1, 2), f.kl_inv(tenth, oo)) == (tenth, 1, 1)
    assert (f.kl_inv(0, 2), f.kl_inv_lower(1, 2), f.kl_inv_lower(0, 2)) == (1 - exp(-2), exp(-2), 0)
    assert (f.Phi(0), f.Phi(-oo), f.Phibar(-oo)) == (Rational(1, 2), 0, 1)
    assert (f.kl_plus(tenth, -3), f.log_plus(0), f.xi(2)) == (0, 0, Rational(5, 2))


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (f.kl, (x, x)),
        (f.kl, (2, 2)),
        (f.kl, (0, -1)),
        (f.kl_inv, (x, 0)),
        (f.kl_inv, (1, x)),
        (f.kl_inv, (1, -1)),
        (f.log_plus, (-1,)),
        (f.xi, (0,)),
        (f.cone_loss, (1, 2, 1, 3)),
    ],
)
def test_no_domain_is_hidden(function, arguments):
    assert function(*arguments).func is function


@pytest.mark.parametrize(
    "expression",
    [
        *(g(x, y) for g in (f.kl, f.kl_plus, f.kl_inv, f.kl_inv_lower)),
        *(f.kl_plus(y, x), f.Phi(x * y), f.Phibar(x * y), f.log_plus(x + 3 * y)),
        *(f.log_plus(x), f.log2(x + y), f.log10(x * y), f.lambert(x - y), f.rgamma(x + y)),
    ],
    ids=str,
)
def test_derivatives_match_differences(expression):
    point, step = {x: Rational(1, 5), y: Rational(1, 2)}, Rational(1, 10**12)
    for variable in (x, y):
        moved = expression.subs(point | {variable: point[variable] + step})
        slope = sympy.N((moved - expression.subs(point)) / step, 15)
        assert float(expression.diff(variable).subs(point)) == pytest.approx(float(slope), abs=1e-9)


def test_sympy_n_at_any_precision_leaves_mpmath_alone():
    before = mpmath.mp.prec
    root = sympy.N(f.kl_inv(tenth, 2), 500)
    assert abs(sympy.N(f.kl(tenth, x).rewrite(log).subs(x, root), 500) - 2) < tenth**495
    assert str(sympy.N(f.Phibar(40))) == "3.65589354091503e-350"
    assert str(sympy.N(f.kl(3 * tenth, 3 * tenth + tenth**100), 6)) == "2.38095e-200"
    assert str(sympy.N(f.kl_inv(tenth, tenth**60) - tenth, 6)) == "4.24264e-31"
    assert str(sympy.N(f.kl(5 * tenth, f.Phi(30)), 6)) == "226.467"  # −ln 2 − ½·ln Φ̄(30)
    assert f.kl_inv(0.01, 0.01) == pytest.approx(0.0311258814496693)
    assert mpmath.mp.prec == before
    with pytest.raises(InputError, match="kl_inv's c is -1"):
        sympy.N(f.kl_inv(tenth, -1))


def test_sympy_n_takes_any_real_argument():
    assert float(f.Phi(sympy.EulerGamma)) == pytest.approx(float(mpmath.ncdf(mpmath.euler)))
    assert float(f.xi(sympy.Mul(1, 2, evaluate=False))) == 2.5
    assert sympy.N(f.kl(log(2), log(2))).is_zero
    with pytest.raises(InputError, match="real numbers"):
        sympy.N(f.Phi(sympy.I))


def test_a_class_follows_its_record():
    made = {name: cls for name, cls in f.CLASSES.items() if cls.__module__ == f.__name__}
    assert {"log2", "log10", "lambert", "rgamma"} < made.keys()
    for cls in made.values():
        assert pickle.loads(pickle.dumps(cls)) is cls
        with pytest.raises(TypeError, match="takes exactly"):
            cls(x, x, x, x, x)


def test_limits_and_rewriting():
    assert sympy.limit(f.Phibar(x) * x * exp(x**2 / 2), x, oo) == 1 / sympy.sqrt(2 * sympy.pi)
    assert sympy.limit(sympy.erfc(sympy.sqrt(x) - x), x, oo) == 2
    assert f.Phibar(x).rewrite(sympy.erfc) == sympy.erfc(x / sympy.sqrt(2)) / 2


def test_latex():
    assert sympy.latex(f.Phibar(x) ** 2) == r"{\bar{\Phi}\left(x\right)}^{2}"
    assert sympy.latex(f.kl(x, y)) == r"\mathrm{kl}\left(x\,\Vert\,y\right)"
