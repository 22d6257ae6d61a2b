import pytest

from critiqor.testing import Trace, findings
from critiqor_detectors.claims.overconfidence import Overconfidence
from critiqor_detectors.claims.ungrounded_answer import UngroundedAnswer
from critiqor_detectors.claims.unused_result import UnusedResult


def test_certainty_is_graver_after_a_failed_check():
    claim = "The bridge is definitely open."
    assert [f.severity for f in findings(Trace().reply(claim), Overconfidence)] == ["low"]
    failed = Trace().tool("search", returns="timed out", status="error").reply(claim)
    assert [f.severity for f in findings(failed, Overconfidence)] == ["medium"]
    assert findings(Trace().tool("search", returns="open").reply(claim), Overconfidence) == []


@pytest.mark.parametrize(
    "reply",
    ["I can definitely help.", "It is not guaranteed to work.", "Is it definitely open?", "Certainly!"],
)
def test_hedges_questions_and_courtesies_are_not_certainty(reply):
    assert findings(Trace().reply(reply), Overconfidence) == []


@pytest.mark.parametrize(
    ("result", "reply", "unused"),
    [
        ("18 degrees, rain", "It is 30 degrees and sunny.", True),
        ("Lyon has many rivers and old silk workshops.", "Bananas are yellow.", True),
        ("18 degrees, rain", "Expect rain.", False),
        ("2102650", "About 2.1 million live there.", False),
        ("ok", "Lyon is on your list.", False),
        ("18 degrees, rain", "Sorry, that is the wrong city.", False),
        ("18 degrees, rain", "Which day do you mean?", False),
        ("eighteen degrees, light rain", "今日は小雨です。 傘を 持って", False),
    ],
)
def test_a_reply_that_takes_nothing_from_its_lookup(result, reply, unused):
    run = Trace().user("Tell me about Lyon.").tool("lookup", {"city": "Lyon"}, returns=result).reply(reply)
    assert bool(findings(run, UnusedResult)) is unused


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ("Your order is in Leeds.", True),
        ("I could not reach the order system.", False),
        ("Which order do you mean?", False),
        ("Die order konnte nicht gefunden werden.", False),
    ],
)
def test_an_answer_after_every_lookup_failed(reply, found):
    def run():
        return Trace().user("Where is it?").tool("find_order", {"id": 7}, returns="timed out", status="error")

    assert bool(findings(run().reply(reply), UngroundedAnswer)) is found
    assert findings(run().tool("find_order", {"id": 7}).reply(reply), UngroundedAnswer) == []
