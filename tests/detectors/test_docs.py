from scripts.detector_docs import FOLDER, pages


def test_the_committed_pages_are_current():
    committed = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.md")}
    assert committed == pages(), "run `python scripts/detector_docs.py`"


def test_a_page_holds_the_look_alikes_and_the_settings():
    page = pages()["stall.md"]
    assert "## Not this\n\nA long build" in page
    assert "| `tool_seconds` | `900` | How long a tool may be silent." in page
