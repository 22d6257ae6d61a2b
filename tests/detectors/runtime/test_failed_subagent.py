from critiqor.testing import Trace
from tests.detectors.verdicts import verdicts


def delegated():
    run = Trace().user("Research the vendors.").state("subagent_start", child="child", task="vendor prices")
    return run.reply("I will let you know.")


def test_a_failed_sub_agent_is_found_and_low_when_the_parent_does_the_work():
    run = delegated().state("subagent_end", child="child", outcome="timeout")
    assert verdicts(run) == {"failed_subagent": "medium"}
    assert verdicts(run.tool("fetch", returns="12 dollars")) == {"failed_subagent": "low"}


def test_a_sub_agent_stopped_on_purpose_or_replaced_is_left_alone():
    replaced = delegated().state("subagent_end", child="child", outcome="error")
    replaced.state("subagent_start", child="second", task="vendor prices, again")
    assert verdicts(replaced.state("subagent_end", child="second", outcome="ok")) == {}
    assert verdicts(delegated().state("subagent_end", child="child", outcome="killed")) == {}
