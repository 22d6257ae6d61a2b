"""A tool call together with its result."""

from dataclasses import dataclass, field

from critiqor.agent import Profile
from critiqor.events import ToolCallEvent, ToolOutputEvent
from critiqor.facts import news
from critiqor.facts.action import Action, ActionKind
from critiqor.facts.arguments import Arguments
from critiqor.facts.check import Check, CheckResult, checks_in
from critiqor.facts.envelope import unwrapped
from critiqor.facts.failure import failure_of
from critiqor.facts.fault import Fault, fault_of
from critiqor.facts.noise import EDGE, digest, in_any_order, steady_call, steady_result, without_echoes
from critiqor.facts.once import once
from critiqor.lazy_regex import regex
from critiqor.wording import code, excerpt

SHORTEST_QUOTATION = 8

_CHANGE_OF_FOLDER = regex(r"^(?:(?:cd|mkdir(?: -p)?) \S+ ?(?:&&|;) ?){1,2}")
_TIDYING = frozenset({"rmdir", "mkdir", "kill", "pkill"})


@dataclass
class Step:
    """Made when the result arrives. Each property is worked out once and shared by all detectors."""

    call: ToolCallEvent
    output: ToolOutputEvent
    _profile: Profile = field(default_factory=Profile, repr=False, compare=False)

    @property
    def tool(self) -> str:
        return self.call.tool

    @property
    def events(self) -> tuple[ToolCallEvent, ToolOutputEvent]:
        return self.call, self.output

    @once
    def arguments(self) -> Arguments:
        return Arguments(self.call.args, self._profile.tools.get(self.call.tool))

    @once
    def actions(self) -> tuple[Action, ...]:
        """What the call does, in order. A shell command may do several things."""
        return self.arguments.actions

    @once
    def kinds(self) -> frozenset[ActionKind]:
        return frozenset([action.kind for action in self.actions])

    def paths(self, *kinds: ActionKind) -> list[str]:
        """The paths of its actions of these kinds, or of all."""
        return [path for action in self.actions if not kinds or action.kind in kinds for path in action.paths]

    @once
    def subject(self) -> str:
        """The start of what the call asks for, as one text."""
        arguments = self.arguments
        if arguments.command:
            return _CHANGE_OF_FOLDER.sub("", arguments.command[:600])[:400]
        return " ".join([value[:200] for _, value in arguments.values[:20]])[:400]

    @once
    def is_pause(self) -> bool:
        """A sleep, a note to self or a to-do list: it neither changes nor finds out anything."""
        is_sleep = self.kinds == {"wait"} and all(value[:1].isdigit() for _, value in self.arguments.values)
        return not self.failed and (
            is_sleep or self.kinds == {"plan"} or {a.program for a in self.actions} == {"sleep"}
        )

    @once
    def is_probe(self) -> bool:
        """Its failure is an answer, or does not matter: a look, a check for a program, tidying up."""
        arguments = self.arguments
        is_tidying = bool(self.actions) and all(
            a.program in _TIDYING or a.kind == "read" for a in self.actions
        )
        return arguments.only_displays or arguments.asks_yes_or_no or (is_tidying and bool(arguments.command))

    @once
    def _result(self) -> ToolOutputEvent:
        return self.output if self.arguments.command is None else unwrapped(self.output)

    @property
    def text(self) -> str:
        """The result. Of a command, what it printed, without colours or a wrapper of JSON."""
        return self._result.text

    @once
    def failure(self) -> str | None:
        """Why the call failed, in a few words; None if it did not."""
        return failure_of(self._result, self.arguments)

    @once
    def failed(self) -> bool:
        """Whether the call failed, judged from the result and not from the runtime's flag alone."""
        return self.failure is not None

    @once
    def fault(self) -> Fault | None:
        """The kind of its failure; None if it did not fail."""
        if self.failure is None:
            return None
        return fault_of(
            self.failure,
            self.text,
            is_command=self.arguments.command is not None,
            has_arguments=bool(self.arguments.values),
            blocked=self.output.status == "blocked",
        )

    @once
    def trouble(self) -> str | None:
        """Its failure, or else bad news in a result that came back as a success, such as "3 failed"."""
        return self.failure or news.bad_news(self.text, self.arguments)

    @once
    def pending(self) -> bool:
        """The result says that something is still under way."""
        return self.output.status == "running" or news.is_pending(self.output.text)

    @property
    def accepted(self) -> bool:
        """The result only says that work has been taken on."""
        return news.was_accepted(self.output.text)

    @property
    def no_hits(self) -> bool:
        """The result of a search is an empty list, or says so."""
        return news.has_no_hits(self.output.text)

    @once
    def checks(self) -> tuple[Check, ...]:
        """The tests, type checks, linters and builds that it ran, strongest first."""
        if "check" not in self.kinds:
            return ()
        result: CheckResult = "failed" if self.trouble else "passed"
        if self.fault == "never_ran" or self.output.status == "blocked":
            result = "not_run"
        elif self.output.status == "running":
            result = "unknown"
        return checks_in(self.actions, self.text, result)

    @property
    def check(self) -> Check | None:
        return self.checks[0] if self.checks else None

    def overwrites(self, action: Action) -> bool:
        """Whether this action of the step replaced all that a file held with `action.added`."""
        if action.kind != "edit" or action.removed is not None or not action.added or self.call.size:
            return False
        named = self.arguments.named
        if named.get("append") == "True" or named.get("mode") == "a" or "insertline" in named:
            return False
        return "append" not in f"{self.tool} {named.get('mode')} {self.text[:200]}".lower()

    def resembles(self, other: "Step", percent: int = 70) -> bool:
        """Whether two calls try the same thing, give or take a detail."""
        if self.call_key == other.call_key:
            return True
        from rapidfuzz import fuzz  # slow to import, and many runs compare nothing

        return self.tool == other.tool and fuzz.ratio(self.subject, other.subject, score_cutoff=percent) > 0

    def repairs(self, failed: "Step") -> bool:
        """Whether this call worked, and did the job of one that had failed."""
        if self.tool != failed.tool or self.failed:
            return False
        if failed.arguments.command is None:
            return failed.fault == "bad_arguments" or self.resembles(failed)
        return self.subject.split()[:2] == failed.subject.split()[:2] or self.resembles(failed)

    @once
    def label(self) -> str:
        """The call as a sentence names it: `exec` (`npm test`)."""
        arguments = self.arguments
        subject = arguments.command or arguments.path or ", ".join(value for _, value in arguments.values[:3])
        tool = excerpt(self.tool, 60)
        return f"{code(tool)} ({code(excerpt(subject, 60))})" if subject.strip() else code(tool)

    @once
    def call_key(self) -> int:
        """Equal for calls that ask for the same thing, whatever their request ids and retry counters."""
        return digest(self.tool, self.call.sha256 or steady_call(self.call.args))

    @once
    def result_key(self) -> int:
        """Equal for results that say the same thing, whatever their timestamps, durations and fresh ids."""
        output = self._result
        # An image cannot be compared, so a result that holds one is always new.
        unseen = output.seq if output.attachments else output.sha256
        if unseen:
            return digest(output.exit_code, unseen)
        text = steady_result(output.text)
        return digest(output.exit_code, in_any_order(text) if self.failed else text)

    @once
    def error_key(self) -> int:
        """Like `result_key`, but also equal when an error only differs by quoting other arguments."""
        text, values = self.text, [value for _, value in self.arguments.values[:20]]
        for value in values:
            if len(value) >= SHORTEST_QUOTATION:
                text = text.replace(value, "#")
        text = steady_result(text if len(text) <= EDGE else text[: EDGE // 2] + text[-EDGE // 2 :])
        return digest(self._result.exit_code, in_any_order(without_echoes(text, values)))
