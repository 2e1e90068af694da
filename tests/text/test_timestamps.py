import pytest

from kmd.text.timestamps import instant, stamp


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-02T03:04",
        "2026-01-02 03:04:00",
        "2026-01-02T03:04:00.000Z",
        "2026-01-02T12:04+09:00",
        "2026-01-01 22:04:00 -0500",
    ],
)
def test_spellings_of_one_instant(text):
    assert stamp(instant(text)) == "2026-01-02T03:04:00Z"


@pytest.mark.parametrize(
    "text", ["", "2031-02-30", "2026-1-2", "20260102", "02/01/2026", "2026-01-02T25:00", "{{date}}"]
)
def test_what_is_no_timestamp(text):
    assert instant(text) is None
