"""Pricing a run's model calls as its events go by."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import PurePath

from critiqor.analysis.prices import Bill, PriceList, calls_in
from critiqor.events import Event, TokenUsage
from critiqor.runs.calls import MOST_CALLS, Call, Heading, price_key, write_calls
from critiqor.runs.folder import RunFolder, RunInfo
from critiqor.settings import Price

HANDFUL = 64

_Context = tuple[str | None, str | None, str | None, bool]
_NO_CONTEXT: _Context = None, None, None, False


class Billing:
    def __init__(self, info: RunInfo, prices: Mapping[str, Price]) -> None:
        self._info = info
        self._prices = prices
        self._bill = Bill(PriceList(prices))
        self._time: float | None = None
        self._waiting: list[Call] = []
        """Calls that come before the run's first date wait for it."""
        self._framework = None if info.source.framework == "generic" else info.source.framework
        self._contexts: dict[str, _Context] = {}
        """The agent, trigger and job in force in each session, and whether it is a sub-agent's."""
        self._calls: list[Call] | None = []
        """None once they are too many to keep."""
        self._file_name = PurePath(info.source.path or info.run_id).name

    def following(self, events: Iterable[Event]) -> Iterator[Event]:
        """Takes them in handfuls, which keeps its own code in the processor's cache."""
        remaining = iter(events)
        while self._calls is not None and (handful := list(islice(remaining, HANDFUL))):
            list(self._settled(handful))
            yield from handful
        yield from remaining

    def calls(self, events: Iterable[Event]) -> Iterator[Call]:
        yield from self._settled(events)
        yield from self._released()

    def _settled(self, events: Iterable[Event]) -> Iterator[Call]:
        """Each call, once its time is known."""
        contexts, waiting = self._contexts, self._waiting
        for event in events:
            context = contexts.get(event.session, _NO_CONTEXT)
            if (event.agent, event.trigger, event.job, bool(event.parent)) != context:
                context = contexts[event.session] = _changed_by(event, context)
            self._time = event.time or self._time
            if type(event) is TokenUsage:
                waiting.append(self._call(event, context))
            if waiting and (self._time or len(waiting) > MOST_CALLS):
                yield from self._released()

    def _released(self) -> list[Call]:
        time = self._time or self._info.created_at
        calls = [call if call.time else call._replace(time=time) for call in self._waiting]
        self._waiting.clear()
        if self._calls is not None:
            self._calls += calls
            self._calls = self._calls if len(self._calls) <= MOST_CALLS else None
        return calls

    def keep(self, folder: RunFolder, sealed_size: int) -> None:
        """Stores the calls, once all the events of a `session.json` of this size have been taken."""
        self._released()
        if self._calls is not None:
            key = price_key(self._prices)
            write_calls(folder.path, key, sealed_size, heading_of(self._info), self._calls)

    def _call(self, usage: TokenUsage, context: _Context) -> Call:
        agent, trigger, job, is_subagent = context
        quote = self._bill.quote(usage)
        prompt = f"{usage.input} {usage.cache_read or 0} {usage.cache_write or 0}"
        if usage.time is None:  # only its place in its file identifies it
            prompt += f" {self._file_name} {usage.source_ref}"
        return Call(
            time=self._time or 0,
            calls=calls_in(usage),
            tokens=usage.total_tokens,
            dollars=quote.dollars if quote else None,
            settles=bool(usage.cost_so_far),
            agent=agent or self._framework,
            model=usage.model,
            trigger=trigger,
            job=job,
            session=usage.session,
            is_subagent=is_subagent,
            prompt=prompt,
            output=usage.output,
            is_dated=usage.time is not None,
            is_total=bool(usage.summed and usage.session) and usage.source_ref is None,
        )


def _changed_by(event: Event, context: _Context) -> _Context:
    agent, trigger, job, is_subagent = context
    if event.trigger and event.trigger != trigger:
        job = None
    return event.agent or agent, event.trigger or trigger, event.job or job, is_subagent or bool(event.parent)


def heading_of(info: RunInfo) -> Heading:
    return Heading(info.is_imported, info.source.path)
