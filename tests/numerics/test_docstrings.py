import doctest
from importlib import import_module

import pytest

from pacmargin import numerics, simulate

PUBLIC = {name: getattr(layer, name) for layer in (numerics, simulate) for name in layer.__all__}


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_has_an_example_that_runs(name):
    names = dict(vars(import_module(PUBLIC[name].__module__)))
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, 0)
    result = doctest.DocTestRunner().run(example)
    assert (result.failed, result.attempted > 0) == (0, True)
