import os
import stat

import pytest

from pacmargin.runtime.errors import InputError
from pacmargin.runtime.files import load_document, save_document, write_atomically

HEAD = '"format": "note", "version": 1'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_document_survives_being_saved_again_by_an_editor(tmp_path, encoding):
    path = tmp_path / "new" / "note.json"
    save_document(path, "note", 1, {"text": "µ ≤ 1"})
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert load_document(path, {"note": 1})["text"] == "µ ≤ 1"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f'{{{HEAD}, "bound": "0.001", "bound": "0.3"}}', "'bound' appears twice"),
        (f"{{{HEAD}", "not readable JSON"),
        ("[" * 100_000, "not readable JSON"),
        ('{"format": "other", "version": 1}', "expected note"),
        ('{"format": "note", "version": 2}', "reads up to 1"),
        ("[]", "format None"),
    ],
    ids=range(6),
)
def test_a_damaged_document_is_refused(tmp_path, content, message):
    (tmp_path / "note.json").write_text(content)
    with pytest.raises(InputError, match=message):
        load_document(tmp_path / "note.json", {"note": 1})


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "folder").mkdir()
    for path in (tmp_path / "folder", None):
        with pytest.raises(InputError):
            write_atomically(path, "text")
    assert [path.name for path in tmp_path.rglob("*")] == ["folder"]


def test_a_link_is_followed_and_permissions_stay(tmp_path):
    link, target = tmp_path / "link", tmp_path / "target"
    link.symlink_to("target")
    write_atomically(link, "first")
    target.chmod(0o600)
    write_atomically(link, "second")
    assert (link.is_symlink(), target.read_text()) == (True, "second")
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_a_pipe_and_a_terminal_are_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    screen, terminal = os.openpty()
    for path, other_end in ((tmp_path / "pipe", pipe), (os.ttyname(terminal), screen)):
        write_atomically(path, "text")
        assert os.read(other_end, 9) == b"text"
    for descriptor in (pipe, screen, terminal):
        os.close(descriptor)


def test_an_open_descriptor_keeps_its_file(tmp_path):
    with (tmp_path / "log").open("w+") as log:
        write_atomically(f"/dev/fd/{log.fileno()}", "text")
        assert log.read() == "text"
