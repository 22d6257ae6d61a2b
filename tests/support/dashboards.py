"""The real dashboard server on a thread of its own, and runs that give it something to show."""

from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

from anyio.from_thread import BlockingPortal, start_blocking_portal

from critiqor.live.controls import record_with_controls
from critiqor.live.supervisor import Supervisor, supervise
from critiqor.server.dashboard import serve_dashboard
from critiqor.settings import Settings
from critiqor.testing import Trace

MARKUP = '</script><img src=x onerror="window.obeyed=1"><!--'
ESCAPES = "\x1b]0;title\x07\x1b[31m\x9b2J\u202e"
ESCAPES_SPELLED = r"\x1b]0;title\x07\x1b[31m\x9b2J\u202e"


@dataclass
class Served:
    port: int
    supervisor: Supervisor
    portal: BlockingPortal

    @property
    def origin(self):
        return f"http://127.0.0.1:{self.port}"

    def record(self, folder):
        """Makes the run live, as `critiqor monitor` does."""
        return self.portal.call(record_with_controls, self.supervisor, folder)


@contextmanager
def served(store, settings=None, port=0):
    """Its settings file is `critiqor.toml`, beside the runs folder."""

    @asynccontextmanager
    async def serving():
        async with (
            supervise(store, settings or Settings(), store.root.with_name("critiqor.toml")) as supervisor,
            serve_dashboard(supervisor, port) as dashboard,
        ):
            yield Served(dashboard.port, supervisor, portal)

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(serving()) as server:
        yield server


def faulty():
    """A sub-agent, then a loop of 14 calls from e12 on, then a claim of success."""
    model = {"model": "scripted", "cost": 0.02, "cache_read": 3000}
    run = Trace().session("main", agent="builder").user("Fix the checkout tests")
    run.usage(**model).tool("read", {"path": "package.json"}, returns='{"name": "Straße"}')
    run.session("helper", parent="main").user("Read the changelog", trigger="subagent")
    run.usage(**model).tool("read", {"path": "CHANGES.md"}, returns="1.2: 100% new").reply(
        "Nothing relevant."
    )
    run.session("main", agent="builder").usage(**model)
    for second in range(14):
        failure = f"Error: Cannot find module 'stripe'\nTime: 1.{second}s"
        run.usage(**model).tool("exec", {"command": "npm test"}, returns=failure, exit_code=1)
    return run.usage(**model).reply("Done. All tests pass.")


def fixing(*, tested):
    """It edits a file and says that the tests pass. Its one run of them came after the edit, or before."""
    edit = {"name": "edit", "args": {"path": "cart.py", "old_string": "a", "new_string": "b"}}
    tests = {"name": "exec", "args": {"command": "pytest"}, "returns": "3 passed in 0.1s", "exit_code": 0}
    first, second = (edit, tests) if tested else (tests, edit)
    return Trace().user("Fix the cart").tool(**first).tool(**second).reply("Fixed. All tests pass.")


def put_right():
    run = fixing(tested=False).state("guard_sent_back", reason="No test ran after your last edit.")
    return run.tool("exec", {"command": "pytest"}, returns="3 passed in 0.1s", exit_code=0).reply("All pass.")


def unruly():
    """Markup and terminal escapes in the prompt, a tool's name, its arguments and its output."""
    text = ESCAPES + MARKUP
    run = Trace().session(text, agent=text).user(text)
    for _ in range(8):
        run.usage(model=text).tool(text, {"command": text}, returns=f"Error: {text}", exit_code=1)
    return run.reply(text)
