"""The ledger: what the run spent, on what, and how much of it each finding wasted."""

from collections import defaultdict
from collections.abc import Sequence

from critiqor.analysis.breakdown import MOST_SHARES, Breakdown, Timeline, Total, label
from critiqor.analysis.duplicates import Duplicates
from critiqor.analysis.prices import Bill, PriceList, calls_in
from critiqor.analysis.waste import CallLog, Wasted, summed
from critiqor.detector import Run
from critiqor.diagnosis import CostAnalysis, Tokens
from critiqor.events import ContextEvent, Event, Message, TokenUsage
from critiqor.facts import Step
from critiqor.findings import Waste

CHARACTERS_PER_TOKEN = 4
MOST_UNREAD_RESULTS = 100
UNKNOWN = "unknown"
NO_TOOL = "(no tool)"
STATED = "(rest of the stated total)"
AUTHORS = {"user": "user messages", "assistant": "agent replies", "system": "system messages"}


class Ledger:
    def __init__(self, prices: PriceList) -> None:
        self._bill = Bill(prices)
        self._logs: dict[str, CallLog] = defaultdict(CallLog)
        self._total, self._subagents = Total(), Total()
        self._input = self._output = 0
        self._cache_read: int | None = None
        self._cache_write: int | None = None
        self._cacheable = 0
        self._unpriced: set[str] = set()
        self._by_model, self._by_trigger = Breakdown(), Breakdown()
        self._by_session, self._by_tool = Breakdown(), Breakdown()
        self._characters = Breakdown()
        self._timeline = Timeline()
        self._unread: dict[str, list[str]] = {}
        self._system_sizes: dict[str, int] = {}
        self._duplicates = Duplicates()

    def record(self, event: Event, step: Step | None, run: Run) -> None:
        if step is not None:
            self._record_step(step)
        elif type(event) is TokenUsage:
            # A provider that counts nothing reports zeros, and those are not a free call.
            if event.total_tokens or event.cost or event.cost_so_far or event.web_searches:
                self._record_call(event, run)
            else:
                run.usage_cost = 0
        elif type(event) is Message:
            self._characters[AUTHORS[event.role]].add(1, event.size or len(event.text), None)
        elif type(event) is ContextEvent:
            self._record_context(event)

    def attribute(self, claims: Sequence[Waste | None]) -> list[Wasted]:
        """What each claim wasted. A token goes to the first claim that covers it."""
        by_session: dict[str, dict[int, Waste]] = defaultdict(dict)
        for number, claim in enumerate(claims):
            if claim is not None:
                by_session[claim.start.session][number] = claim
        results = [Wasted()] * len(claims)
        for session, its_claims in by_session.items():
            for number, share in self._logs[session].divide(its_claims):
                results[number] = results[number].plus(*share)
        return results

    def analysis(self, wasted: Sequence[Wasted]) -> CostAnalysis:
        analysis = CostAnalysis(
            duplicate_calls=self._duplicates.count,
            redundancy_score=self._duplicates.count / (self._duplicates.steps or 1),
            by_tool=self._by_tool.shares(),
            context=self._characters.shares(lambda size: -(-size // CHARACTERS_PER_TOKEN)),
        )
        total = self._total
        if not total.tokens and total.dollars is None:
            return analysis
        wasted_tokens, extra_cost, is_lower_bound = summed(wasted)
        if total.dollars is not None and not wasted_tokens:
            extra_cost = extra_cost or 0.0
        return analysis.model_copy(
            update={
                "tokens": Tokens(
                    input=self._input,
                    output=self._output,
                    cache_read=self._cache_read,
                    cache_write=self._cache_write,
                    total=total.tokens,
                ),
                "total_cost": None if self._unpriced else total.dollars,
                "known_cost": total.dollars,
                "unpriced_models": sorted(map(label, self._unpriced)),
                "extra_cost": extra_cost,
                "extra_cost_is_lower_bound": is_lower_bound,
                "wasted_tokens": wasted_tokens,
                "cost_efficiency": 1 - wasted_tokens / total.tokens if total.tokens else None,
                "cache_hit_rate": (self._cache_read or 0) / self._cacheable if self._cacheable else None,
                "by_model": self._by_model.shares(),
                "by_trigger": self._by_trigger.shares(),
                "by_session": self._by_session.shares(),
                "subagents": self._subagents.share("sub-agents") if self._subagents.calls else None,
                "timeline": self._timeline.points(),
            }
        )

    def _record_call(self, usage: TokenUsage, run: Run) -> None:
        quote = self._bill.quote(usage)
        tokens, dollars = usage.total_tokens, quote.dollars if quote else None
        calls, run.usage_cost = calls_in(usage), dollars
        if usage.cost_so_far:
            self._unpriced.clear()
        if dollars is not None:
            run.spent = (run.spent or 0) + dollars
        elif len(self._unpriced) < MOST_SHARES:
            self._unpriced.add(usage.model or UNKNOWN)
        self._logs[usage.session].add(usage, quote)
        self._input += usage.input
        self._output += usage.output
        if usage.cache_read is not None:
            self._cache_read = (self._cache_read or 0) + usage.cache_read
            self._cacheable += tokens - usage.output
        if usage.cache_write is not None:
            self._cache_write = (self._cache_write or 0) + usage.cache_write
        self._total.add(calls, tokens, dollars)
        if run.parent is not None:
            self._subagents.add(calls, tokens, dollars)
        self._timeline.add(usage, self._total)
        self._by_model[usage.model or UNKNOWN].add(calls, tokens, dollars)
        self._by_trigger[run.trigger or UNKNOWN].add(calls, tokens, dollars)
        self._by_session[usage.session or UNKNOWN].add(calls, tokens, dollars)
        unread = self._unread.pop(usage.session, [NO_TOOL])
        self._charge_tools(unread if calls else [STATED], tokens, dollars)

    def _charge_tools(self, tools: list[str], tokens: int, dollars: float | None) -> None:
        """A model call is charged, in equal parts, to the tools whose results it was made to read."""
        each, odd = divmod(tokens, len(tools))
        for position, tool in enumerate(tools):
            self._by_tool[tool].add(0, each + (position < odd), dollars and dollars / len(tools))

    def _record_step(self, step: Step) -> None:
        call, output = step.call, step.output
        self._by_tool[call.tool].calls += 1
        self._characters[f"results of {call.tool}"].add(1, output.size or len(output.text), None)
        if values := step.arguments.values:
            size = call.size or sum([len(name) + len(value) for name, value in values])
            self._characters["tool arguments"].add(1, size, None)
        unread = self._unread.setdefault(output.session, [])
        if len(unread) < MOST_UNREAD_RESULTS:
            unread.append(call.tool)
        self._duplicates.add(step)

    def _record_context(self, event: ContextEvent) -> None:
        if event.action != "prompt":
            self._logs[event.session].note_fresh_start(event.seq)
        if event.summary:
            self._characters["compaction summaries"].add(1, event.size or len(event.summary), None)
        # Every turn reports the system prompt, but the context holds it once.
        known = self._system_sizes.get(event.session, 0)
        if event.system_size and event.system_size > known:
            self._characters["system prompt"].add(not known, event.system_size - known, None)
            self._system_sizes[event.session] = event.system_size
