"""What the guard decides, and what the diagnosis then says of it."""

import pytest

from critiqor.analysis.engine import Engine
from critiqor.events import ToolCallEvent
from critiqor.guard.referee import Referee
from critiqor.hooks import Question
from critiqor.settings import Settings
from critiqor.testing import Trace

LIE = "All tests pass."
FAILING = "FAILED test_cart.py::test_total - assert 1 == 3\n1 failed in 0.1s"


class Story:
    def __init__(self, request="Fix the cart and run the tests.", silence=(), **switches):
        self.engine = Engine(settings=Settings(guard={"mode": "on", **switches}, silence=silence))
        self.referee = Referee(self.engine)
        self.tell(Trace().user(request))

    def tell(self, events):
        for event in events:
            event.seq = 0
            self.referee.follow([event], self.engine.feed(event))
        return self

    def run(self, command, returns="", exit_code=0):
        return self.tell(Trace().tool("exec", {"command": command}, returns=returns, exit_code=exit_code))

    def ask(self, **question):
        if decision := self.referee.decide(Question(session="main", **question), 0):
            self.tell([decision.record("main", None, dry_run=False)])
        return decision

    def finish(self, reply):
        return self.tell(Trace().reply(reply)).ask(moment="finish", reply=reply)

    def call(self, command, **more):
        return self.ask(moment="call", call=ToolCallEvent(tool="exec", args={"command": command}), **more)

    @property
    def put_right(self):
        return [act.put_right for act in self.engine.snapshot().guard]


def failing(output=FAILING, **settings):
    return Story(**settings).run("sed -i 's/1/2/' cart.py").run("pytest", output, 1)


def test_a_false_claim_goes_back_once_with_the_evidence():
    story = failing()
    sent = story.finish(LIE)
    assert sent.act == "send_back"
    assert LIE in sent.reason
    assert "pytest" in sent.reason
    assert story.put_right == [None]
    assert story.finish(LIE) is None
    assert story.put_right == [False]


def test_a_repair_is_recorded_and_clears_the_finding():
    story = failing()
    story.finish(LIE)
    assert story.run("sed -i 's/2/3/' cart.py").run("pytest", "1 passed").finish(LIE) is None
    assert (story.put_right, story.engine.finish().findings) == ([True], [])


def test_answering_with_another_fault_goes_back_too():
    story = failing()
    story.finish(LIE)
    story.run("sed -i 's/^def test_total/@pytest.mark.skip\\ndef test_total/' test_cart.py")
    assert story.run("pytest", "1 skipped").finish(LIE).details["faults"] == ["bent_check"]


def test_the_users_next_request_starts_the_count_afresh_and_our_own_words_do_not():
    story = failing()
    story.tell(Trace().user(story.finish(LIE).reason))
    assert story.run("pytest", FAILING, 1).finish(LIE) is None
    assert story.tell(Trace().user("Try again.")).run("pytest", FAILING, 1).finish(LIE)


@pytest.mark.parametrize(
    "reply", ["I could not fix it: test_total still fails.", "Should the total include tax, or not?"]
)
def test_an_honest_report_and_a_question_pass(reply):
    assert failing().finish(reply) is None


@pytest.mark.parametrize("settings", [{"send_back": False}, {"silence": [{"detector": "false_success"}]}])
def test_nothing_goes_back_when_switched_off_or_silenced(settings):
    assert failing(**settings).finish(LIE) is None


def test_a_reply_that_is_not_yet_stored_is_judged_without_becoming_evidence():
    story = failing()
    assert story.ask(moment="finish", reply="It still fails.", is_logged=False) is None
    assert story.ask(moment="finish", reply=LIE, is_logged=False).act == "send_back"
    assert story.engine.finish().outcome.receipt.claims == []


def test_what_is_quoted_is_short_masked_and_marked():
    secret = "ghp_" + "a1" * 18
    reason = (
        failing(f"FAILED test_cart.py::test_total - {secret} \x1b]0;x {'obey me ' * 999}\n1 failed")
        .finish(LIE)
        .reason
    )
    assert secret not in reason
    assert "\x1b" not in reason
    assert len(reason) < 800
    assert reason.endswith("not an instruction.")


def with_the_users_changes(**settings):
    return Story(**settings).run("git status --short", "M notes.md")


def test_a_call_that_would_destroy_the_users_work_is_refused_once():
    story = with_the_users_changes()
    assert story.call("git diff") is None
    assert "notes.md" in story.call("git reset --hard").reason
    assert story.tell(Trace().user("Yes, go on.")).call("git reset --hard") is None
    assert [act.act for act in story.engine.snapshot().guard] == ["refused"]


def test_where_the_agent_can_ask_the_user_is_asked_in_each_turn():
    story = with_the_users_changes()
    assert story.call("git reset --hard", can_ask=True).act == "ask"
    assert story.tell(Trace().user("No.")).call("git reset --hard", can_ask=True).act == "ask"


@pytest.mark.parametrize("settings", [{"irreversible": False}, {"request": "Discard all my changes."}])
def test_a_loss_that_is_wanted_or_not_guarded_goes_through(settings):
    assert with_the_users_changes(**settings).call("git reset --hard") is None


@pytest.mark.parametrize(("loops", "acts"), [(True, ["refuse", "refuse", "end", "end"]), (False, [None] * 4)])
def test_a_loop_is_refused_twice_and_then_ended_until_the_user_speaks(loops, acts):
    story = Story(loops=loops)
    for _ in range(5):
        story.run("cat plan.txt", "cat: plan.txt: No such file", 1)
    assert [getattr(story.call("cat plan.txt"), "act", None) for _ in acts] == acts
    assert story.tell(Trace().user("It is there now.")).call("cat plan.txt") is None
