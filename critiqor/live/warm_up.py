"""Loading what the pipeline would load late, so that the guard is not behind when the agent starts."""

from critiqor.analysis.engine import Engine
from critiqor.analysis.prices import PriceList
from critiqor.events import TokenUsage
from critiqor.runs.normalizer import event_line, parse_event
from critiqor.settings import Settings


def warm_up(settings: Settings) -> None:
    """The validators, the list of prices and the detectors. No detector is shown an event."""
    usage = TokenUsage(model="unlisted", input=1)  # so that the whole list is searched
    parse_event(event_line(usage))
    PriceList({}).quote(usage)
    Engine(settings=settings).snapshot()
