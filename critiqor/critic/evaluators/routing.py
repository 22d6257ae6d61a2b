import re
from unicodedata import normalize

from critiqor.critic.evaluator import Case, Evaluator, Outcome

_AGENT_AS_TOOL = re.compile(r"(?:transfer|handoff|delegate)_to_(.+)|(.+_agent)")


class Routing(Evaluator):
    """The agents that were called are the ones expected, or none if none was."""

    def evaluate(self, case: Case) -> Outcome:
        if case.expected_agents is None:
            return Outcome("not_applicable", "The case names no expected agents.")
        if not case.of("reply", "note", "call"):
            return Outcome("not_judged", "The evidence holds nothing that the agent did.")
        expected = {_plain(name): name for name in case.expected_agents}
        called = {_plain(name): name for name in case.agents}
        for tool in case.tools_used:
            if named := _AGENT_AS_TOOL.fullmatch(tool):
                called.setdefault(_plain(named[1] or named[2]), named[1] or named[2])
            elif _plain(tool) in expected:
                called.setdefault(_plain(tool), tool)
        reason = f"Expected {_listed(expected)}; called {_listed(called)}."
        if expected.keys() == called.keys():
            return Outcome.of(True, reason)
        return Outcome("failed", reason, len(expected.keys() & called) / len(expected.keys() | called))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", normalize("NFKC", name).casefold()).removesuffix("agent") or name


def _listed(names: dict[str, str]) -> str:
    return ", ".join(sorted(names.values())) or "none"
