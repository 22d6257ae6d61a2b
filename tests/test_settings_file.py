import pytest

from critiqor.errors import CritiqorError
from critiqor.settings import Silence
from critiqor.settings_file import add_silence, load_settings, remove_silences

CLEAN = '# mine\n[guard]\nmode = "dry-run"\n\n[[budgets]]\nper = "day"\ndollars = 20\n'


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "critiqor.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_settings(tmp_path / "critiqor.toml")

    return load


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.encode("utf-16"), CLEAN.replace('"day"', '"Day"')],
    ids=["BOM", "CRLF", "UTF-16", "letter case"],
)
def test_a_file_as_editors_save_it_reads_like_a_clean_one(load, saved):
    assert load(saved) == load(CLEAN)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("[alert]", "Did you mean alerts?"),
        ("[alerts]\nwebhook = []", "Did you mean webhooks?"),
        ("[[budgets]]\ndollar = 5", "Did you mean dollars?"),
        ("[prices.m]\ninput = 1\noutput = 1\ncacheread = 1", "Did you mean cache_read?"),
        ("[detectors.budgett]\nenabled = false", "Did you mean budget?"),
        ("[detectors.budget]\nenable = false", "Did you mean enabled?"),
        ('[detectors.budget]\nenabled = "no"', "detectors.budget.enabled: Input should be a valid boolean"),
        ('[[silence]]\ndetector = "budgit"', "Did you mean budget?"),
        ('[[silence]]\nreason = "all of it"', "name a detector, a tool or an agent"),
        ("[[budgets]]\ndollars = 5\ntokens = 5", "either dollars or tokens"),
        ('[alerts]\nwebhooks = ["example.org"]', "must start with http"),
        ("[guard\n", "line 1"),
    ],
)
def test_a_mistake_is_named(load, content, advice):
    with pytest.raises(CritiqorError) as refusal:
        load(content)
    assert advice in str(refusal.value)


@pytest.mark.parametrize(
    "existing", [CLEAN, 'silence = [{tool = "a"}]\n' + CLEAN, CLEAN + '[[silence]]\ntool = "a"']
)
def test_adding_a_silence_keeps_comments_and_writes_agent_text_as_text(tmp_path, existing):
    path = tmp_path / "critiqor.toml"
    path.write_text(existing)
    rule = Silence(tool='x"\n[guard]\nmode = "off"\x1b')
    add_silence(path, rule)
    add_silence(path, rule)
    settings = load_settings(path)
    assert (settings.silence.count(rule), settings.guard.mode) == (1, "dry-run")
    assert "# mine" in path.read_text()


@pytest.mark.parametrize("digits", [400, 5000])
def test_an_absurd_number_is_a_mistake_and_no_crash(load, digits):
    with pytest.raises(CritiqorError, match=r"critiqor\.toml"):
        load(f"[[budgets]]\ntokens = {'9' * digits}\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '[[silence]]\ntool = "a"\n# about [b]\n[[silence]]\n# [b] polls\ntool = "b"\n',
            '# about [b]\n[[silence]]\n# [b] polls\ntool = "b"\n',
        ),
        ('[[silence]]\ntool = "A"\n\n# ours\n[guard]\nmode = "on"\n', '\n# ours\n[guard]\nmode = "on"\n'),
        ('\ufeff[[silence]]\r\ntool = "a"', ""),
        ('silence = [{tool = "a"}]\n', ""),
    ],
)
def test_removing_a_rule_keeps_the_comments_and_the_other_rules(tmp_path, before, after):
    path = tmp_path / "critiqor.toml"
    path.write_bytes(before.encode())
    remove_silences(path, lambda rule: rule.matches("tool_loop", "a", None))
    assert path.read_text() == after
