"""How many calls of a 200-call loop get through a real Gateway: under the guard, and under OpenClaw's own."""

import tempfile
from pathlib import Path

from benchmarks.figures import report
from critiqor.runs.evidence import read_events
from tests.openclaw.gateway import Gateway, Watch
from tests.openclaw.home import Home
from tests.openclaw.loops import LOOPS
from tests.openclaw.model import ScriptedModel


def measure(name, watch_options, target, **config):
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
        home = Home(Path(scratch), model, plugins={"allow": ["memory-core"]}, **config)
        home.critiqor("plugin", "install")
        with Gateway(home) as gateway, Watch(home, *watch_options) as watch:
            for loop in LOOPS:
                gateway.ask(loop.__name__, prompt := model.script(f"Loop {loop.__name__}.", loop()))
                outputs = (e for e in read_events(watch.run_of(loop.__name__)) if e.type == "tool_output")
                ran = sum(output.exit_code is not None for output in outputs)
                report(
                    f"{name}, {loop.__name__}", len(model.calls(prompt)), f"calls ({ran} ran)", at_most=target
                )


def main():
    measure("tools.loopDetection", [], None, tools={"loopDetection": {"enabled": True}})
    measure("critiqor watch --guard", ["--guard"], 10)


if __name__ == "__main__":
    main()
