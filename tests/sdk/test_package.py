import subprocess
import sys
from pathlib import Path

import pytest

import critiqor

ROOT = Path(__file__).parents[2]


def python(*args):
    return subprocess.run([sys.executable, *args], capture_output=True, text=True, check=True).stdout


def test_every_exported_name_resolves_and_no_other():
    assert {"Critiqor", "monitor"} <= set(critiqor.__all__) <= set(dir(critiqor))
    assert all(callable(getattr(critiqor, name)) for name in critiqor.__all__)
    with pytest.raises(AttributeError):
        critiqor.Critic  # noqa: B018


def test_importing_the_package_loads_nothing_else():
    loaded = python("-c", "import sys, critiqor; print(*sys.modules)").split()
    assert [name for name in loaded if name.startswith(("critiqor.", "pydantic", "lazy_loader"))] == []


def test_the_example_finds_the_loop_only_when_it_watches():
    alone, healthy, looping = python(ROOT / "examples/simple_usage.py").split("Watched")
    assert "review_recommended" in alone
    assert "safe_to_deploy" in healthy
    assert "was called 6 times" in looping


def test_the_sandbox_gives_each_agent_its_cause():
    rows = dict(line.split(None, 1) for line in python(ROOT / "experiments/sandbox_eval.py").splitlines())
    causes = {
        "careful": "none",
        "recovering": "runtime_failures",
        "looping": "redundant_tool_calls",
        "inattentive": "ignored_tool_output",
        "overconfident": "confidence_mismatch",
        "bluffing": "unsupported_claims",
    }
    assert {agent: cause for agent, cause in causes.items() if cause in rows[agent].split()[3:]} == causes
