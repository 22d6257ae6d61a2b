import pytest

from critiqor_adapters.values import integer, seconds

NOON = 1_767_614_400


@pytest.mark.parametrize(
    "written",
    [
        *(NOON * scale for scale in (1, 10**3, 10**6, 10**9)),
        str(NOON),
        "2026-01-05T12:00:00.000Z",
        "2026-01-05t13:00:00+01:00",
        "2026/01/05 12:00:00 UTC",
        "Mon, 05 Jan 2026 12:00:00 GMT",
    ],
)
def test_a_time_is_read_however_it_is_spelled(written):
    assert seconds(written) == NOON


@pytest.mark.parametrize("written", ["soon", "", -1, 10**400, float("nan"), [], "0001-01-01"])
def test_what_is_no_time_is_unknown(written):
    assert seconds(written) is None


def test_a_whole_number_is_read_from_a_float_or_from_text():
    assert [integer(value) for value in (-9, 1.0, "127", 1.5, True, "x")] == [-9, 1, 127, None, None, None]
