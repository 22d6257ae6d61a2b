from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    ErrorEvent,
    Event,
    Finding,
    Run,
    Severity,
    Step,
    TokenUsage,
    Waste,
    Withdrawal,
    counted,
)
from critiqor_detectors.signs.calls import argument, command_of, path_of
from critiqor_detectors.signs.context import is_overflow, size_of, tokens_in, window_of

SMALLEST = 30_000
CROWDING_SHARE = 0.2
OVERWHELMING_SHARE = 0.4
ROOM_TO_SPARE = 0.7
MOST_FOLLOWED = 20


@dataclass
class _Load:
    step: Step
    tokens: int
    prompt_before: int | None
    asked_for: bool
    rides: int = 0
    reported: bool = False


@dataclass
class HugeResult(Detector):
    """One tool result takes up much of the context.

    Why it matters: it is sent again with every later model call, pushes out what matters, and can overflow
    the window.

    Example: a schema dump of 373,000 characters stays in the prompt for the rest of the session.

    Not this: a large document that the user asked about, read with room to spare, or a result that the
    runtime cut before the model saw it.

    Fix: filter or page the output.
    """

    characters: int = 120_000
    """The size of a huge result. One that takes a fifth of a small window is huge too."""
    rides: int = 3
    """How many model calls must carry a result that takes less than a fifth of the window."""

    _loads: list[_Load] = field(default_factory=list, init=False)

    def observe(
        self, event: ContextEvent | ErrorEvent | Step | TokenUsage, run: Run
    ) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Step):
            if self._loads and run.usage is None:
                yield from self._ride(None, run)
            if size_of(event.output) >= SMALLEST:
                yield from self._land(event, run)
        elif not self._loads:
            return
        elif isinstance(event, TokenUsage):
            if event.prompt_tokens:
                yield from self._ride(event, run)
        elif is_overflow(event) if isinstance(event, ErrorEvent) else event.action != "prompt":
            forced = isinstance(event, ErrorEvent) or event.action == "compaction"
            for load in self._loads:
                if forced and load.tokens >= CROWDING_SHARE * window_of(run):
                    yield _finding(load, run, event)
            self._loads = []

    def _land(self, step: Step, run: Run) -> Iterator[Finding]:
        size = size_of(step.output)
        crowds = tokens_in(size) >= CROWDING_SHARE * window_of(run)
        if size < self.characters and not crowds:
            return
        load = _Load(
            step, tokens_in(size), run.usage.prompt_tokens if run.usage else None, _asked_for(step, run)
        )
        self._loads = [*self._loads[-MOST_FOLLOWED:], load]
        if crowds and not _is_welcome(load, load.tokens + (load.prompt_before or 0), run):
            load.reported = True
            yield _finding(load, run)

    def _ride(self, usage: TokenUsage | None, run: Run) -> Iterator[Finding | Withdrawal]:
        for load in list(self._loads):
            load.rides += 1
            if usage and load.rides == 1:
                growth = usage.prompt_tokens - (load.prompt_before or 0)
                if growth < load.tokens / 4:
                    self._loads.remove(load)
                    yield Withdrawal(load.step.output.id)
                    continue
                load.tokens = min(load.tokens, growth)
            due = load.rides >= self.rides and not _is_welcome(
                load, usage.prompt_tokens if usage else load.tokens, run
            )
            if (load.rides == 1) if load.reported else due:
                load.reported = True
                yield _finding(load, run)


def _asked_for(step: Step, run: Run) -> bool:
    """Whether the user's request names the file or page."""
    target = path_of(step) or argument(step, "url") or command_of(step).rpartition(" ")[2]
    name = target.rstrip("/").rpartition("/")[2].lower()
    stem = name.rpartition(".")[0] if path_of(step) else ""
    request = run.request.text.lower() if run.request else ""
    named = ("." in target and len(name) > 3 and name in request) or (len(stem) > 3 and stem in request)
    return named and not step.failed


def _is_welcome(load: _Load, prompt_tokens: int, run: Run) -> bool:
    return load.asked_for and prompt_tokens < ROOM_TO_SPARE * window_of(run)


def _finding(load: _Load, run: Run, consequence: Event | None = None) -> Finding:
    step, share = load.step, load.tokens / window_of(run)
    size = f"{counted(size_of(step.output), 'character')} (about {counted(load.tokens, 'token')})"
    chain = [Cause(step.call, f"The agent called {step.label}."), Cause(step.output, f"It returned {size}.")]
    severity: Severity = "medium" if share >= CROWDING_SHARE else "low"
    ending = "Every later model call carries it."
    if isinstance(consequence, ErrorEvent):
        ending = "The context then overflowed."
        severity = "high" if share >= OVERWHELMING_SHARE else severity
    elif consequence:
        ending = "It stayed there until the history was compacted."
    if consequence:
        chain.append(Cause(consequence, ending))
    return Finding(
        key=step.output.id,
        mode="context_pollution",
        severity=severity,
        summary=f"`{step.tool}` put {size} into the context in one result. {ending}",
        evidence=[link.event for link in chain],
        chain=chain,
        waste=Waste(start=step.output, tokens_each=load.tokens),
        tool=step.tool,
        fix=f"Filter or page the output of `{step.tool}`, or save it to a file and read parts. "
        + run.profile.fix("huge_result", ("Cap the size of tool results before they reach the model.")),
    )
