"""Regular expressions that cost nothing until they are used."""

import re
from typing import Any, cast


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile`, put off until the first use. There are hundreds, and a short run needs few."""
    return cast("re.Pattern[str]", _Uncompiled(pattern, flags))


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle would otherwise ask an empty instance for its pattern, without end."""
        return re.compile, (self.pattern, self._flags)

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)
        return found
