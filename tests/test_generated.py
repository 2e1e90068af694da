import pytest

from tests.generated import GENERATED
from tests.support import REPOSITORY


@pytest.mark.parametrize("path", GENERATED)
def test_generated_file_is_current(path):
    assert (REPOSITORY / path).read_text(encoding="utf-8") == GENERATED[path](), "run `make docs`"
