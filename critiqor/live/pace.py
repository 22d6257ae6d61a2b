"""Hurrying a reader that polls, for a caller who cannot wait for its next look."""

import anyio

IDLE_POLL_SECONDS = 0.1
WOKEN_POLL_SECONDS = 0.5


class Pace:
    def __init__(self) -> None:
        self.idle_seconds = IDLE_POLL_SECONDS
        self._woken = anyio.Event()
        self._waiting: list[anyio.Event] = []
        self._being_served: list[anyio.Event] = []
        self._has_ended = False

    async def rest(self, seconds: float) -> None:
        """The reader calls this each time it has passed on all that it found."""
        for served in self._being_served:
            served.set()
        if not self._waiting:
            self._woken = anyio.Event()
            with anyio.move_on_after(seconds):
                await self._woken.wait()
        self._being_served, self._waiting = self._waiting, []

    def wake(self) -> None:
        """For a writer in this process. One that says when it writes can be left to rest for longer."""
        self.idle_seconds = WOKEN_POLL_SECONDS
        self._woken.set()

    def end(self) -> None:
        """The reader has gone, so nobody need wait for it."""
        self._has_ended = True
        for served in self._being_served + self._waiting:
            served.set()

    async def hurry(self) -> None:
        """Returns once the reader has looked again, and passed on all that it found."""
        if not self._has_ended:
            self._waiting.append(served := anyio.Event())
            self._woken.set()
            await served.wait()
