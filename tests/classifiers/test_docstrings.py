import doctest
from importlib import import_module

import pytest

from pacmargin import classifiers


@pytest.mark.parametrize("name", classifiers.__all__)
def test_each_public_name_has_an_example_that_runs(name):
    public = getattr(classifiers, name)
    names = dict(vars(import_module(public.__module__)))
    example = doctest.DocTestParser().get_doctest(public.__doc__, names, name, None, 0)
    result = doctest.DocTestRunner().run(example)
    assert (result.failed, result.attempted > 0) == (0, True)
