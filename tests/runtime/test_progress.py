from types import SimpleNamespace

import pytest

from pacmargin.runtime.progress import progress


def test_a_bar_inside_another_does_nothing(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with progress("outer", 1), progress("inner", 1) as advance:
        advance(1)
    with pytest.raises(KeyError), progress("failing", 1):
        raise KeyError
    with progress("later", 1):
        pass
    shown = capsys.readouterr().err
    assert [name in shown for name in ("outer", "inner", "later")] == [True, False, True]


@pytest.mark.parametrize(("delay", "bars"), [(1000, 0), (0, 1)])
def test_a_notebook_gets_a_bar_only_for_long_work(monkeypatch, delay, bars):
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    monkeypatch.setattr("pacmargin.runtime.progress.NOTEBOOK_DELAY", delay)
    started = set()
    monkeypatch.setattr("rich.progress.Progress.start", lambda bar: started.add(bar))
    with progress("work", 2) as advance:
        advance(1)
        advance(1)
    assert len(started) == bars


def test_a_callback_in_a_notebook_is_not_taken_for_a_terminal(monkeypatch, capsys):
    # A kernel sets FORCE_COLOR, and has `get_ipython` among the builtins only while a cell runs.
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=object()))
    with progress("work", 1) as advance:
        advance(1)
    assert capsys.readouterr().err == ""
