import pytest

from tests.book.site.tiny import write_book


@pytest.fixture
def tiny_book(tmp_path):
    return write_book(tmp_path)
