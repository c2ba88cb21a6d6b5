import pytest


@pytest.fixture
def write(tmp_path):
    """Save text or bytes exactly as given, and return the path."""

    def write(content, name="input.txt", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write
