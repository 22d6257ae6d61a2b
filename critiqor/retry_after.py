"""How long a server has asked us to wait."""

import time
from collections.abc import Mapping

from critiqor.reading.numbers import amount, seconds


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from OpenAI's `retry-after-ms`, or from `Retry-After` as a number or a date."""
    if (milliseconds := amount(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    asked = headers.get("retry-after")
    if (wait := amount(asked)) is not None:
        return wait
    return None if (moment := seconds(asked)) is None else max(0, moment - time.time())
