from scripts import command_docs
from tests.promises.surface import DOCUMENTED, exports, pinned, surface


def test_nothing_that_was_promised_is_gone_or_changed():
    assert sorted(pinned() - surface()) == []


def test_nothing_becomes_public_by_accident():
    assert sorted(surface() - pinned()) == [], (
        "if it is meant, document it and run `python -m tests.promises.surface`"
    )


def test_every_exported_name_is_in_the_manual():
    assert [path for path, _ in exports() if path.rpartition(".")[2] not in DOCUMENTED] == []


def test_the_commands_page_is_current():
    assert command_docs.PAGE.read_text(encoding="utf-8") == command_docs.page(), "run scripts/command_docs.py"
