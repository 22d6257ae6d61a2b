"""The installed plugin, as `critiqor setup`, `status` and the service deal with it."""

import os
from collections.abc import Callable, Iterator

import anyio

from critiqor.diagnosis import Diagnosis
from critiqor.live.supervisor import Supervisor
from critiqor_adapters.openclaw import installation
from critiqor_adapters.openclaw.gateway import GatewayFollower, is_watched, sole_reader
from critiqor_adapters.openclaw.home import Home
from critiqor_adapters.openclaw.program import OpenClaw

LOOK_SECONDS = 2


class OpenClawPlugin:
    name = "openclaw"
    next_step = "Restart a running Gateway: `openclaw gateway restart`."

    def __init__(self) -> None:
        self._home = Home.locate(os.environ)
        self._is_following = False
        self.place = str(self._home.spool)
        self.config = self._home.config

    def is_installed(self) -> bool:
        return installation.is_installed(self._home)

    def obstacles(self) -> Iterator[str]:
        return installation.obstacles(self._home)

    def problems(self) -> Iterator[str]:
        if not self._is_following and is_watched(self._home.spool):
            yield "`critiqor watch` follows it with its own settings. Stop that, and the service takes over."

    def install(self) -> None:
        installation.install(OpenClaw.find(), self._home)

    async def uninstall(
        self, supervisor: Supervisor, on_kept: Callable[[Diagnosis], None] = lambda run: None
    ) -> None:
        with sole_reader(self._home.spool):
            installation.uninstall(OpenClaw.find(), self._home)
            await GatewayFollower(supervisor, self._home.spool, on_finalized=on_kept).drain()
        installation.remove_spool(self._home)

    async def follow(self, supervisor: Supervisor, idle_seconds: float) -> None:
        while not self.is_installed() or is_watched(self._home.spool):  # noqa: ASYNC110
            await anyio.sleep(LOOK_SECONDS)
        with sole_reader(self._home.spool):
            self._is_following = True
            try:
                await GatewayFollower(supervisor, self._home.spool, idle_seconds).follow()
            finally:
                self._is_following = False
