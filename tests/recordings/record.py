"""Makes the recordings and the demo afresh, from real OpenClaw: `python -m tests.recordings.record`."""

import tempfile
from dataclasses import replace
from pathlib import Path

from critiqor.runs.evidence import read_events
from critiqor.runs.normalizer import event_line
from critiqor_adapters.openclaw import demo
from tests.openclaw import stories
from tests.openclaw.gateway import Gateway, Watch
from tests.openclaw.home import Home
from tests.openclaw.model import ScriptedModel


def save(run, home, path):
    """Without the ticks of a slow machine, and without its paths."""
    events = (event for event in read_events(run) if getattr(event, "state", None) != "tick")
    lines = b"".join(event_line(replace(event, source_ref=None)) for event in events)
    path.write_bytes(lines.replace(bytes(home.path), b"~"))


def main():
    targets = {
        story: Path(__file__).with_name(f"{story.__name__}.jsonl")
        for story in [stories.healthy, *stories.FAILURES]
    }
    targets[stories.release] = demo.RECORDING
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
        home = Home(Path(scratch), model, plugins={"allow": ["memory-core"]})
        home.critiqor("plugin", "install")
        with Gateway(home) as gateway, Watch(home) as watch:
            for story, path in targets.items():
                prompts = story(home)
                for prompt in prompts:
                    gateway.ask(story.__name__, prompt)
                save(watch.run_of(story.__name__, len(prompts)), home, path)


if __name__ == "__main__":
    main()
