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
