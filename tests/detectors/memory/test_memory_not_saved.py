from critiqor.testing import Trace
from tests.detectors.verdicts import verdicts

SUMMARY = "The user is migrating the billing service to the staging database; the schema is done."


NOTES = "# Notes\n- Dentist on 4 March\n- The locker code is 4417\n- Prefers aisle seats\n"


def long_talk():
    run = Trace().user("Migrate the billing service. The staging database is pg-west-7.").reply("Noted.")
    return run.user("Start with the schema.").tool("a").tool("b").reply("The schema is ready.")


def refused_flush():
    args = {"path": "memory/today.md", "content": NOTES}
    return long_talk().tool("save", args, returns="EACCES: permission denied", status="error")


def test_a_refused_flush_followed_by_compaction_is_found():
    assert verdicts(refused_flush().compaction(SUMMARY).reply("NO_REPLY")) == {"memory_not_saved": "high"}


def test_a_refused_write_that_is_made_good_is_left_alone():
    run = refused_flush().tool("save", {"path": "MEMORY.md", "content": NOTES})
    assert verdicts(run.compaction(SUMMARY).reply("NO_REPLY")) == {}
