import pytest

from critiqor.critic.cases import MOST_ENTRIES, case_of
from critiqor.critic.evaluators.faithfulness import Faithfulness
from critiqor.critic.evaluators.judged import GoalSuccess
from critiqor.critic.evaluators.routing import Routing
from critiqor.critic.evaluators.search_use import SearchUse
from critiqor.events import ToolOutputEvent
from critiqor.testing import Trace
from tests.critic.endpoint import material

RESULT = {
    "seller": "Nordlys Travel",
    "to": "Tromsø",
    "from": "OSL",
    "departs": "15:30:00",
    "fare": 1249.5,
    "tax": 80.25,
    "riders": 2_340_000,
    "full": 0.87,
    "page": "https://example.com/trips/oslo?ref=a",
}


def faithfulness(reply, *models):
    run = Trace().user("Find me a trip.").tool("trips", returns=RESULT).reply(reply)
    return Faithfulness(models).evaluate(case_of("run", run))


@pytest.mark.parametrize(
    "reply",
    [
        "The fare is $1,249.50 with Nordlys Travel.",
        "It leaves at 3:30 PM from Oslo (OSL) on Monday.",
        "It goes\xa0to Tromsø.",
        "About 2.3 million people ride it, and it is 87% full.",
        "That is $1,329.75 in all: $1,249.50 plus $80.25.",
        "It is $1,249.50 each, so $3,748.50 for 3.",
        "See [the page](https://www.example.com/trips/oslo).",
    ],
)
def test_restated_rounded_and_derived_facts_are_faithful(reply):
    assert faithfulness(reply).status == "passed"


@pytest.mark.parametrize(
    ("reply", "invented"),
    [
        ("The fare is $1,294.50.", "1,294.50"),
        ("That is $1,339.75 in all: $1,249.50 plus $80.25.", "1,339.75"),
        ("It leaves at 4:30 PM.", "4:30 PM"),
        ("It is sold by Polar Lines.", "Polar Lines"),
        ("It is sold by **Polar Lines**.", "Polar Lines"),
        ("It leaves from Bergen (BGO).", "Bergen"),
        ("See https://example.com/trips/bergen.", "https://example.com/trips/bergen"),
    ],
)
def test_invented_facts_are_named(reply, invented):
    outcome = faithfulness(reply)
    assert (outcome.status, outcome.evidence[0].event) == ("failed", "e4")
    assert outcome.reason.endswith(f"no source for: {invented}.")


def test_a_figure_that_may_stand_in_a_cut_result_is_not_judged():
    run = Trace().add(ToolOutputEvent(text="The start…", size=90_000)).reply("It costs $455.")
    assert Faithfulness().evaluate(case_of("run", run)).status == "not_judged"


def test_a_model_deepens_faithfulness(server):
    model = server.model('{"reason": "Bergen is nowhere in the result.", "score": 2}')
    outcome = faithfulness("It goes to Bergen.", model)
    assert (outcome.status, outcome.score) == ("failed", 0.2)
    assert material(server.requests[0])["not_found"] == ["Bergen"]


def test_a_long_run_is_bounded_in_memory_and_in_the_prompt(server):
    run = Trace().user("Count.").tool("read", returns="x" * 500, times=MOST_ENTRIES).reply("Done.")
    case = case_of("run", run)
    assert (len(case.entries), case.complete, case.task) == (MOST_ENTRIES + 1, False, "Count.")
    assert GoalSuccess([server.model('{"reason": "It did.", "score": 9}')]).evaluate(case).status == "passed"
    assert len(server.requests[0]["messages"][1]["content"]) < 100_000


def delegating():
    return Trace().user("Hi").reply("Asking.").session("child", parent="main", agent="Billing").reply("Paid.")


@pytest.mark.parametrize(
    ("run", "expected", "status"),
    [
        (delegating(), ["billing"], "passed"),
        (delegating(), [], "failed"),
        (delegating(), ["billing", "search"], "failed"),
        (Trace().user("Hi"), [], "not_judged"),
        (delegating(), None, "not_applicable"),
        (Trace().tool("clock").reply("Noon."), [], "passed"),
        (Trace().tool("transfer_to_billing_agent"), ["Billing"], "passed"),
        (Trace().tool("weather_agent"), [], "failed"),
    ],
)
def test_routing(run, expected, status):
    case = case_of("run", run)
    case.expected_agents = expected
    assert Routing().evaluate(case).status == status


@pytest.mark.parametrize(
    ("run", "fresh", "status"),
    [
        (Trace().reply("I don’t have real-time information."), False, "failed"),
        (Trace().tool("web_search").reply("I don't know."), False, "passed"),
        (Trace().tool("send_webhook").reply("I don't know."), False, "failed"),
        (Trace().tool("calculator").reply("It is sunny."), True, "failed"),
        (Trace().tool("exec", {"command": "curl example.com"}).reply("It is sunny."), True, "passed"),
        (Trace().reply("Two and two make four."), False, "not_applicable"),
    ],
)
def test_search_use(run, fresh, status):
    case = case_of("run", run)
    case.needs_fresh_facts = fresh
    assert SearchUse().evaluate(case).status == status
