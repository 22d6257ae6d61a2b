"""The demo: a recording of real OpenClaw with a scripted model, played into a run as if it were happening."""

import time
from dataclasses import replace
from pathlib import Path

import anyio

from critiqor.runs.evidence import read_lines
from critiqor.runs.folder import RunFolder
from critiqor.runs.normalizer import Normalizer
from critiqor_adapters.openclaw.program import SOURCE, TESTED_VERSION

RECORDING = Path(__file__).with_name("demo.jsonl")
LABEL = f"a recording of real OpenClaw {TESTED_VERSION}, driven by a scripted model"
DEMO_SOURCE = SOURCE.model_copy(update={"path": f"demo: {LABEL}"})


async def play(folder: RunFolder, seconds: float) -> None:
    """Spreads the events evenly over `seconds`. Their times keep their spacing, and end at the present."""
    events = list(read_lines(RECORDING, Normalizer()))
    shift = time.time() - max(event.time or 0 for event in events)
    for event in events:
        folder.append([replace(event, time=(event.time or 0) + shift)])
        await anyio.sleep(seconds / len(events))
