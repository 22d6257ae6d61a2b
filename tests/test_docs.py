"""The manual's examples run, its commands exist, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from critiqor.cli.main import cli
from critiqor.settings_file import load_settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda page: page.name
    )


@pages_with("python")
@pytest.mark.slow
def test_python_examples_run(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")))
    result = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pages_with("toml")
def test_settings_examples_load(page, tmp_path):
    for block in blocks(page, "toml"):
        if "[project" not in block:
            (tmp_path / "critiqor.toml").write_text(block)
            assert load_settings(tmp_path / "critiqor.toml").model_fields_set


def command_lines(page):
    text = page.read_text()
    inline = re.findall(r"`critiqor ([a-z][^`]*)`", text)
    return inline + re.findall(r"^(?:\$ |\.venv/bin/)?critiqor ([a-z][^#|>\n]*)", text, re.MULTILINE)


def test_every_command_and_flag_in_the_manual_exists():
    lines = [(page.name, line) for page in PAGES for line in command_lines(page)]
    assert len(lines) > 50
    for page, line in lines:
        words = shlex.split(re.sub(r"[\[\]\\]", " ", line.partition(" -- ")[0]))
        command = cli
        while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, f"{page}: critiqor {line}"
        flags = {
            "--help",
            *(flag for option in command.params for flag in (*option.opts, *option.secondary_opts)),
        }
        assert {word.partition("=")[0] for word in words if re.match(r"--\w", word)} <= flags, (
            f"{page}: {line}"
        )


def prose(page):
    return re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    text = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.+)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_to_a_section_leads_to_its_heading():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([\w./-]*)#([^)]+)", prose(page))]
    assert links
    assert [(p.name, to, at) for p, to, at in links if at not in anchors(p.parent / (to or p.name))] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []


def test_every_link_leads_to_a_file():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", prose(page))]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
