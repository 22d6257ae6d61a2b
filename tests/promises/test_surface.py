import re
from dataclasses import dataclass

import pytest

from scripts import command_docs
from tests.promises.surface import PIN, calls, exports, pinned, surface


def test_nothing_that_was_promised_is_gone_or_changed():
    assert sorted(pinned() - surface()) == []


def test_nothing_becomes_public_by_accident():
    assert sorted(surface() - pinned()) == [], (
        "if it is meant, document it and run `python -m tests.promises.surface`"
    )


@pytest.mark.parametrize(
    ("later", "breaks"),
    [
        (lambda a, b=1, c=2, e=4, *, d=3, f=5: None, False),
        (lambda a, b=1, *, d=3: None, True),
        (lambda a, b=1, c=2: None, True),
        (lambda a, c=2, b=1, *, d=3: None, True),
        (lambda a, b=1, *, c=2, d=3: None, True),
        (lambda a, /, b=1, c=2, *, d=3: None, True),
        (lambda z, b=1, c=2, *, d=3: None, True),
        (lambda a, b, c=2, *, d=3: None, True),
        (lambda a, b=9, c=2, *, d=3: None, True),
        (lambda a, b=1, c=2, *, d=3, e: None, True),
    ],
)
def test_a_signature_may_only_gain_optional_parameters(later, breaks):
    promised = set(calls("f", lambda a, b=1, c=2, *, d=3: None))
    assert bool(promised - set(calls("f", later))) == breaks


def test_the_fields_of_what_a_call_returns_are_promised():
    @dataclass
    class Result:
        __module__ = "critiqor.somewhere"
        score: int
        _working: int

    def call() -> list[Result]: ...

    assert set(calls("f", call)) == {"f()", "f().score"}


def test_every_exported_name_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in (PIN.parents[2] / "docs").glob("*.md"))
    in_code = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))))
    assert [path for path, _ in exports() if path.rpartition(".")[2] not in in_code] == []


def test_the_commands_page_is_current():
    assert command_docs.PAGE.read_text(encoding="utf-8") == command_docs.page(), "run scripts/command_docs.py"
