import pytest

from pacmargin.readers.files import read_dataset
from pacmargin.readers.options import Options
from pacmargin.runtime.errors import InputError


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda content, **options: read_dataset(saved(content), Options(**options))


@pytest.fixture
def refusal(read):
    """The message for a file that must be refused."""

    def message(content, **options):
        with pytest.raises(InputError) as caught:
            read(content, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return message
