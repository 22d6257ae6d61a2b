import sys

import pyjson5
import pytest

from critiqor.runs.store import RunStore
from tests import parts
from tests.openclaw.home import Home, recorded_calls, until
from tests.openclaw.model import ScriptedModel, say, shell
from tests.service.machine import unit_running, without_a_manager

pytestmark = [
    pytest.mark.real("openclaw", "node"),
    pytest.mark.skipif(sys.platform != "linux", reason="needs the folders of Linux"),
    pytest.mark.timeout(1200),
]


def test_setup_installs_the_plugin_for_the_service_and_the_config_keeps_its_comments(tmp_path):
    with ScriptedModel() as model:
        home = Home(tmp_path / "home", model)
        home.env["PATH"] = "/usr/bin:/bin"
        without_a_manager(home.env)
        for part in ("node", "openclaw"):
            (tmp_path / "programs" / part).symlink_to(parts.find(part))
        home.config_path.write_text(
            home.config_path.read_text().replace('"update":', "// no nagging\n  update:")
        )
        store = RunStore(home.path / ".local/share/critiqor/runs")

        home.critiqor("setup", "--yes")
        assert "// no nagging\n  update:" in home.config_path.read_text()
        with unit_running(home.path):
            assert "✓ OpenClaw is protected" in home.critiqor("status").stdout
            prompt = model.script("Say hello.", [shell("echo hello"), say("It said hello.")])
            home.run("openclaw", "agent", "--local", "--agent", "main", "-m", prompt)
            until(lambda: store.all() and recorded_calls(store.latest()) == model.calls() != [])
            home.critiqor("setup", "--remove", "--yes")

    assert [run.status() for run in store.all()] == ["finalized"]
    assert "// no nagging\n  update:" in home.config_path.read_text()
    assert {**pyjson5.decode(home.config_path.read_text()), "meta": None} == {**home.config, "meta": None}
    assert list(home.state.rglob("*critiqor*")) == []
