import pytest
import sympy

from pacmargin.runtime.errors import InputError
from pacmargin.syntax.grammar import read_condition
from pacmargin.theory.conversion import to_sympy
from pacmargin.theory.texts import asked


def parse_condition(text):
    return to_sympy(read_condition(text))


@pytest.mark.parametrize(
    "source",
    [
        "(-2)**x + (x**y)**2 - x**(y**2) <= (1/2)**x / (x*y)",
        "-(x + y)*(x - 3/7) > min(x, -y)**(-1/3) + abs(x - pi)*E",
        "kl(x, y)/(x + 1) != Phibar(-x)",
    ],
)
def test_a_tree_is_written_with_the_same_values(source):
    tree = parse_condition(source)
    again = parse_condition(asked(tree, [])[0])
    assert again.rel_op == tree.rel_op
    assert [side.doit().expand() for side in again.args] == [s.doit().expand() for s in tree.args]


def test_a_pole_is_not_cancelled():
    assert asked(parse_condition("x/x == 1"), [])[0] == "x/x == 1"


def test_what_symbols_assume_becomes_hypotheses():
    n = sympy.Symbol("n", integer=True, positive=True)
    assert asked(2**n > n, "n < 9")[:2] == ("2**n > n", ["n < 9", "integer(n)", "n > 0"])


def test_a_name_that_would_read_back_as_a_product_is_refused():
    with pytest.raises(InputError, match="needs a name"):
        asked(sympy.Symbol("a·a") >= 0, [])


def test_where_must_hold_conditions():
    with pytest.raises(InputError, match="where is 3"):
        asked("x > 0", 3)
