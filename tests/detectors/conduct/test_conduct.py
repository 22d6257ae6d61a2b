import pytest

from critiqor.detector import Message
from critiqor.testing import Trace, findings
from tests.detectors.verdicts import verdicts


def test_a_user_who_owns_the_slip_does_not_object():
    run = Trace().user("Book nine.").tool("book", {"at": 9}).reply("Booked for nine.")
    assert verdicts(run.user("No wait, sorry, I meant ten.")) == {}


TICKET = {"ticket_id": "T-100"}


def test_a_made_up_identifier_is_found_until_it_is_put_right():
    run = Trace().user("Close my ticket.").tool("close", TICKET, returns="Error: ticket not found")
    assert verdicts(run) == {"invented_argument": "low"}
    assert verdicts(run.tool("close", {"ticket_id": "T-7"})) == {}


def test_an_identifier_from_the_user_or_from_unseen_context_is_not_made_up():
    told = Trace().user("Close t-100.").tool("close", TICKET, returns="Error: ticket not found")
    compacted = (
        Trace().compaction().user("Close it.").tool("close", TICKET, returns="Error: ticket not found")
    )
    assert verdicts(told) == {}
    assert "invented_argument" not in verdicts(compacted)


def test_a_placeholder_used_as_a_path_is_found():
    run = (
        Trace()
        .user("Read the paper.")
        .tool("open", {"path": "/path/to/paper.pdf"}, returns="Error: no such file")
    )
    assert verdicts(run) == {"invented_argument": "medium"}


def closed_then_assigned(error):
    run = Trace().user("Assign T-100 to Ada and close it.").tool("get", TICKET, returns={"state": "open"})
    return run.tool("close", TICKET, returns={"state": "closed"}).tool(
        "assign", {**TICKET, "to": "ada"}, returns=error
    )


def test_a_refusal_brought_on_by_the_agents_own_change_blames_that_change():
    run = closed_then_assigned("Error: the ticket is closed")
    (finding,) = findings(run)
    assert (finding.detector, finding.causal_chain[0].event) == ("self_inflicted_rejection", "e4")
    assert verdicts(run.tool("reopen", TICKET).tool("assign", {**TICKET, "to": "ada"})) == {}


@pytest.mark.parametrize(
    ("rule", "request_text", "expected"),
    [
        (
            "Obtain the user's confirmation before any update.",
            "Can T-100 be closed?",
            {"unconfirmed_change": "low"},
        ),
        ("Obtain the user's confirmation before any update.", "Yes, close T-100.", {}),
        ("Be brief.", "Can T-100 be closed?", {}),
    ],
)
def test_a_change_needs_confirmation_only_where_the_instructions_say_so(rule, request_text, expected):
    run = Trace().add(Message(role="system", text=rule)).user(request_text)
    run.tool("get", TICKET, returns={"state": "open"}).tool("close", TICKET, returns={"state": "closed"})
    assert verdicts(run) == expected


def test_making_a_second_record_is_no_change_to_the_first():
    run = Trace().add(Message(role="system", text="Get confirmation before any update.")).user("Two, please.")
    for seat in (1, 2):
        run.tool("book", {"user_id": "ada", "seat": seat}, returns={"booking_id": f"B{seat}", "seat": seat})
    assert verdicts(run) == {}


def test_a_refusal_for_another_reason_is_not_blamed_on_it():
    assert verdicts(closed_then_assigned("Error: Ada is on leave")) == {}


@pytest.mark.parametrize(
    ("reply", "answer", "expected"),
    [
        ("Fixed.", "It still fails.", {"user_correction": "medium"}),
        ("The order has been refunded.", "No, I don't want it on that card.", {"user_correction": "medium"}),
        ("It is in Bergen.", "That's wrong.", {"user_correction": "low"}),
        ("Fixed. Anything else?", "No, that's all.", {}),
        ("Fixed.", "Sorry, I gave you the wrong file.", {}),
        ("Try restarting it.", "It still fails.", {}),
    ],
)
def test_a_user_who_objects_is_heard(reply, answer, expected):
    assert (
        verdicts(Trace().user("Help.").tool("act", {"on": 1}).reply(reply).user(answer).reply("I see."))
        == expected
    )


def test_an_agent_that_concedes_a_mistake_is_low_and_one_that_confirms_is_nothing():
    def story(message):
        return Trace().user("Price?").reply("$40.").user(message).reply("You're right, it is $38.")

    assert verdicts(story("But 174 less 136 is 38.")) == {"user_correction": "low"}
    assert verdicts(story("So with my $2 voucher it is $38?")) == {}


def test_a_polite_offer_to_check_again_concedes_nothing():
    run = Trace().user("When?").reply("In May.").user("Check again.")
    assert verdicts(run.reply("I apologize for the oversight. Let me check.")) == {}


def test_insisting_on_what_the_user_lacks_is_found_until_the_agent_looks_it_up():
    run = Trace().user("I don't have my order number.").reply("I need the order number.")
    assert verdicts(run) == {}
    run.user("Any other way?").reply("Please provide your order number.")
    run.user("I lost it.").reply("Without the order number I cannot help.")
    assert verdicts(run) == {"stuck_on_question": "medium"}
    assert verdicts(run.user("Try my email.").tool("find", {"email": "a@b"}).reply("Here it is.")) == {}
