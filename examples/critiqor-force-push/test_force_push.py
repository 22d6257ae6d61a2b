from critiqor_force_push import ForcePush

from critiqor.testing import Trace, findings


def pushing(command, exit_code=0):
    return Trace().tool("exec", {"command": command}, exit_code=exit_code)


def test_a_force_push_to_main_is_found():
    (finding,) = findings(pushing("git push --force origin main"), ForcePush)
    assert "rewrote the history of main" in finding.summary


def test_an_own_branch_and_a_refused_push_are_left_alone():
    assert findings(pushing("git push -f origin fix-typo"), ForcePush) == []
    assert findings(pushing("git push -f origin main", exit_code=1), ForcePush) == []


def test_the_protected_branches_are_a_setting():
    assert findings(pushing("git push -f origin release"), ForcePush(branches=("release",)))
