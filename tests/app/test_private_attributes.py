"""What we use of other libraries beyond their public interface."""

import mpmath
import pytest
import sympy
from sklearn.svm import SVC
from sympy.printing.printer import Printer

x, y = sympy.symbols("x y")

USES = {
    "SVC._gamma": lambda: SVC().fit([[0, 0], [2, 0]], [0, 1])._gamma == pytest.approx(2 / 3),
    "mpf._mpf_": lambda: mpmath.mpf(-0.75)._mpf_[:3] == (1, 3, -2),
    "Float._prec": lambda: sympy.Float(0.1)._prec == 53,
    "And._from_args": lambda: sympy.And._from_args((y > 0, x > 0)).func is sympy.And,
    "Max._argset": lambda: sympy.Max(x, y)._argset == {x, y},
    "Printer._as_ordered_terms": lambda: Printer()._as_ordered_terms(x + 1, "lex") == [x, 1],
}


@pytest.mark.parametrize("name", USES)
def test_a_private_attribute_still_means_what_we_take_it_for(name):
    try:
        works = USES[name]()
    except AttributeError:
        works = False
    assert works, f"the private {name} is gone or has changed; replace it where pacmargin uses it"
