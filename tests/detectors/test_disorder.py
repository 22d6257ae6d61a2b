"""Sources drop, reorder and garble events. No mixture may crash a detector or waste more than was spent."""

import random

import pytest

from critiqor.testing import Trace, diagnose
from tests.detectors.context import test_context
from tests.detectors.cost import test_spend
from tests.detectors.memory import test_memory, test_memory_not_saved
from tests.detectors.runtime import test_silence
from tests.detectors.skills import test_skills

STORIES = [
    test_memory.open_request().compaction("No prior history.").reply("NO_REPLY"),
    test_memory_not_saved.refused_flush().compaction().reply("What is the staging database?"),
    test_memory.noted().tool("memory_search", {"query": "locker"}, returns={"results": []}),
    test_memory.noted().tool("memory_search", {"query": "locker"}, returns=test_memory.DOWN),
    test_context.reading(13).add(test_context.TOO_LONG).compaction(tokens_before=9, tokens_after=9),
    test_context.polled(Trace().user("Hello"), 20).tool("schema", returns=test_context.prose(300_000)),
    test_spend.night(test_spend.retrying(11), 6),
    test_skills.miscalled(3).user("Use the weather skill.").reply("I don't have that skill."),
    test_skills.loaded().tool("shell", "wttr", returns="wttr: not found", exit_code=127).reply("Sorry."),
    test_silence.delegated().add(test_silence.RATE_LIMIT).state("subagent_end", child=7, outcome="error"),
    test_silence.building(timeout=1e400).wait(9000).state("tick").add(test_silence.RESULT),
]


@pytest.mark.parametrize("seed", range(25))
def test_any_mixture_of_faults_is_diagnosed(seed):
    chance, run = (
        random.Random(seed),
        Trace(random.Random(seed).choice(["openclaw", "claude-code", "generic"])),
    )
    for story in chance.choices(STORIES, k=12):
        for event in story.events[chance.randrange(3) :]:
            damage = chance.choice([{}, {}, {}, {"time": None}, {"session": "other"}, {"trigger": None}])
            for _ in range(chance.choice([0, 1, 1, 1, 1, 2])):
                vars(run.add(event).events[-1]).update(damage)
    diagnosis = diagnose(run)
    cost = diagnosis.cost_analysis
    assert diagnosis.findings
    assert cost.wasted_tokens <= (cost.tokens.total if cost.tokens else 0)
