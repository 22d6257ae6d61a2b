from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    ErrorEvent,
    Event,
    Finding,
    Mishap,
    Run,
    Severity,
    Step,
    TokenUsage,
    Waste,
    Withdrawal,
    counted,
    size_of,
    tokens_in,
)

SMALLEST = 30_000
CROWDING_SHARE = 0.2
OVERWHELMING_SHARE = 0.4
ROOM_TO_SPARE = 0.7
MOST_FOLLOWED = 20
COSTLY_TOKENS = 500_000


@dataclass(eq=False)
class _Load:
    step: Step
    tokens: int
    prompt_before: int
    asked_for: bool
    rides: int = 0
    severity: Severity | None = None


@dataclass
class HugeResult(Detector):
    """One tool result takes up much of the context.

    Why it matters: it is sent again with every later model call, pushes out what matters, and can overflow
    the window. It is low until it takes two fifths of the window, or has cost half a million tokens.

    Example: a schema dump of 373,000 characters stays in the prompt for the rest of the session.

    Not this: a large document that the user asked about, read with room to spare, or a result that the
    runtime cut before the model saw it.

    Fix: filter or page the output.

    Instruction: Limit what a command prints with `head`, `tail` or `grep`, and read large files in ranges.
    """

    characters: int = 120_000
    """The size of a huge result. One that takes a fifth of a small window is huge too."""
    rides: int = 3
    """How many model calls must carry a result that takes less than a fifth of the window."""

    _loads: deque[_Load] = field(default_factory=lambda: deque(maxlen=MOST_FOLLOWED), init=False)

    def observe(
        self, event: ContextEvent | ErrorEvent | Step | TokenUsage, run: Run
    ) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Step):
            if (size := size_of(event.output)) >= SMALLEST and (
                size >= self.characters or _crowds(tokens_in(size), run)
            ):
                prompt = run.usage.prompt_tokens if run.usage else 0
                self._loads.append(_Load(event, tokens_in(size), prompt, _asked_for(event, run)))
            if self._loads and run.usage is None:  # without token counts, each step stands for a model call
                yield from self._ride(None, run)
        elif not self._loads:
            return
        elif isinstance(event, TokenUsage):
            yield from self._ride(event.prompt_tokens, run) if event.prompt_tokens else ()
        elif Mishap(event).kind == "overflow" if isinstance(event, ErrorEvent) else event.action != "prompt":
            if isinstance(event, ErrorEvent) or event.action == "compaction":
                yield from (_finding(load, run, event) for load in self._loads if _crowds(load.tokens, run))
            self._loads.clear()

    def _ride(self, prompt: int | None, run: Run) -> Iterator[Finding | Withdrawal]:
        for load in list(self._loads):
            load.rides += 1
            if prompt and load.rides == 1:
                if prompt - load.prompt_before < load.tokens / 4:  # the runtime cut it
                    self._loads.remove(load)
                    yield Withdrawal(load.step.output.id)
                    continue
                load.tokens = min(load.tokens, prompt - load.prompt_before)
            is_welcome = load.asked_for and (prompt or load.tokens) < ROOM_TO_SPARE * run.context.window
            is_due = load.rides >= self.rides or _crowds(load.tokens, run)
            if is_due and not is_welcome and load.severity != (severity := _severity(load, run)):
                load.severity = severity
                yield _finding(load, run)


def _crowds(tokens: int, run: Run) -> bool:
    return tokens >= CROWDING_SHARE * run.context.window


def _asked_for(step: Step, run: Run) -> bool:
    """Whether the user's request names the file or page."""
    request = run.turn.asked.text.lower()
    files = [path.rpartition("/")[2] for path in step.paths() if "." in path]
    page = step.subject.rpartition(" ")[2] if "fetch" in step.kinds else ""
    page = step.arguments.named.get("url", page).rstrip("/").rpartition("/")[2]
    names = [page, *files, *(file.rpartition(".")[0] for file in files)]
    return not step.failed and any(len(name) > 3 and name.lower() in request for name in names)


def _severity(load: _Load, run: Run) -> Severity:
    is_overwhelming = load.tokens >= OVERWHELMING_SHARE * run.context.window
    is_costly = _crowds(load.tokens, run) and load.tokens * load.rides >= COSTLY_TOKENS
    return "medium" if is_overwhelming or is_costly else "low"


def _finding(load: _Load, run: Run, consequence: Event | None = None) -> Finding:
    step, severity = load.step, _severity(load, run)
    size = f"{counted(size_of(step.output), 'character')} (about {counted(load.tokens, 'token')})"
    chain = [Cause(step.call, f"The agent called {step.label}."), Cause(step.output, f"It returned {size}.")]
    ending = "Every later model call carries it."
    if consequence:
        overflowed = isinstance(consequence, ErrorEvent)
        ending = (
            "The context then overflowed." if overflowed else "It stayed until the history was compacted."
        )
        is_the_cause = overflowed and load.tokens >= OVERWHELMING_SHARE * run.context.window
        severity = "high" if is_the_cause else "medium"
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
        + run.profile.fix("huge_result", "Cap the size of tool results before they reach the model."),
    )
