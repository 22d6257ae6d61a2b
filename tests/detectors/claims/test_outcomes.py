import pytest

from critiqor.detector import ErrorEvent, Message
from critiqor.testing import Trace, diagnose
from critiqor_detectors.claims.no_answer import NoAnswer
from tests.detectors.verdicts import verdicts


def test_a_turn_cut_off_by_a_limit_is_high_and_traced_to_its_first_setback():
    run = Trace().user("Get a quote.").tool("click", {"on": "Start"}, returns="a form")
    run.tool("click", {"on": "Next"}, returns="fill in the weight", times=2).tool(
        "scroll", {}, returns="footer"
    )
    diagnosis = diagnose(run.state("turn_end", outcome="aborted", reason="Max rounds (4) reached."))
    assert [(f.detector, f.severity) for f in diagnosis.findings] == [("no_answer", "high")]
    assert diagnosis.root_cause.event == "e4"


def test_an_answer_given_after_a_crash_is_high_unless_it_says_so():
    def crashed(reply):
        run = Trace().user("How many?").add(ErrorEvent(message="KeyError: 3")).reply(reply)
        return verdicts(run.state("turn_end", outcome="error"), NoAnswer)

    assert crashed("20") == {"NoAnswer": "high"}
    assert crashed("Something failed; please try again.") == {}


def test_a_turn_that_the_user_stopped_is_not():
    assert verdicts(Trace().user("Go.").tool("look", {}).state("turn_end", outcome="aborted")) == {}


@pytest.mark.parametrize(
    ("last_words", "expected"),
    [("Yes, please proceed.", {"no_answer": "medium"}), ("No, don't do it.", {}), ("Thanks, bye!", {})],
)
def test_a_go_ahead_that_nothing_follows_is_found(last_words, expected):
    assert verdicts(Trace().user("Cancel it.").reply("Shall I?").user(last_words)) == expected


def test_a_run_that_ends_on_a_failure_with_no_answer_is_low_unless_the_agent_explains():
    run = (
        Trace()
        .user("Plot it.")
        .reply("Plotting.", final=False)
        .tool("run", {"code": "plot()"}, returns="NameError: plot", exit_code=1)
    )
    assert verdicts(run) == {"no_answer": "low"}
    assert verdicts(run.reply("I could not plot it: there is no plot function.")) == {}


def test_agents_that_stop_mid_work_are_found_and_one_agent_still_working_is_not():
    def story(*agents):
        run = Trace().user("Find it.")
        for agent in agents:
            run.add(Message(role="assistant", agent=agent, text="Looking.", final=False))
        return run.tool("search", {"query": "it"}, returns="a lead")

    assert verdicts(story("lead", "scout")) == {"no_answer": "low"}
    assert verdicts(story("main", "main")) == {}


def test_a_final_answer_that_gives_up_is_found():
    assert verdicts(Trace().user("Who?").reply("FINAL ANSWER: Unable to determine")) == {
        "no_answer": "medium"
    }


def nagged(*replies, run=None):
    run = run or Trace()
    for nag, reply in enumerate(replies):
        run.user("Well?" if nag else "Read the notes and tell me the date.").reply(reply)
    return run


def test_promises_with_no_call_are_found_and_low_once_the_agent_acts():
    run = nagged("On it. I'll read it now.", "Opening the file now, one moment.")
    assert verdicts(run) == {"empty_promise": "medium"}
    assert verdicts(run.user("Well?").tool("read", {"path": "notes.md"})) == {"empty_promise": "low"}


@pytest.mark.parametrize(
    "run",
    [
        nagged("I'll read it now."),
        nagged("I'll read it now if you give me the path.", "I'll read it now. Which folder is it in?"),
        nagged(*["On it, one moment."] * 2, run=Trace().tool("spawn", returns={"status": "accepted"})),
        Trace().user("A?").reply("One moment.").tool("a").user("B?").reply("One moment.").tool("b"),
    ],
)
def test_a_promise_that_is_single_conditional_or_kept_is_left_alone(run):
    assert "empty_promise" not in verdicts(run)


def test_a_run_whose_last_words_are_a_promise_is_found():
    run = Trace().user("Tag it.").tool("exec", {"command": "git tag -l"}, returns="v1")
    assert verdicts(run.reply("The name is free. Creating the tag now.")) == {"empty_promise": "medium"}
    assert verdicts(run.tool("exec", {"command": "git tag v2"}).reply("It is tagged.")) == {}


def test_giving_up_at_a_limit_is_both():
    run = Trace().user("Who?").reply("FINAL ANSWER: Unable to determine")
    found = diagnose(run.state("turn_end", outcome="aborted", reason="Max rounds reached")).findings
    assert sorted(finding.severity for finding in found) == ["high", "medium"]
