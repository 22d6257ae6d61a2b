import json
import random
import subprocess
from pathlib import Path

import pytest

from critiqor.masking import protect
from critiqor.runs.normalizer import parse_event
from critiqor_adapters.openclaw.program import plugin_folder
from scripts.masking_rules import MODULE, module_text
from tests.masking.planted import ORDINARY, planted
from tests.parts import find

HERE = Path(__file__).parent
PROTECT_EACH_LINE = """
import { readFileSync } from "node:fs";
const { protect } = await import(process.argv[1]);
for (const event of JSON.parse(readFileSync(0, "utf8"))) console.log(JSON.stringify(protect(event)));
"""
FRAGMENTS = [
    *("AKIA" + "A1" * 8, "ghp_" + "a1" * 12, "xoxb-" + "12" * 6, "AIza" + "b" * 35, "sk-" + "Ab1" * 8),
    *("hf_" + "c" * 31, "123456789:AA" + "d" * 33, "eyJ" + "e" * 9 + ".eyJ" + "f" * 9 + ".sig", "hunter22"),
    *("-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----", "Bearer ", "Authorization: Basic "),
    *("postgres://me:", "@db", "password", "API_KEY", "token", "page_token", "max_tokens", "$HOME", "null"),
    "YOUR_KEY_HERE",
    *(
        "=",
        "=",
        ": ",
        " = ",
        '"',
        "'",
        '\\"',
        " ",
        "\n",
        ",",
        "-",
        "plain words",
        "é",
        "😀",
        "\u2028",
        "x" * 17,
    ),
]


def node(*args, **options):
    done = subprocess.run([find("node"), *args], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.real("node")
@pytest.mark.parametrize("suite", ["recording", "enforcing"])
def test_unit_tests_pass(suite):
    assert "# fail 0" in node("--test", "--test-reporter=tap", HERE / f"{suite}.test.mjs")


def test_the_plugin_has_the_current_masking_rules():
    assert MODULE.read_text(encoding="utf-8") == module_text(), "run `python -m scripts.masking_rules`"


@pytest.mark.real("node")
def test_the_plugin_masks_and_cuts_exactly_as_python_does():
    chance = random.Random(7)
    texts = ["".join(chance.choices(FRAGMENTS, k=chance.randint(1, 9))) for _ in range(1500)]
    texts += [*ORDINARY, *(one.text for one in planted(seed=2))]
    texts += ["line 😀\n" * 20_000, "a" * 63_990 + " sk-" + "Ab1" * 30 + " tail" * 9]
    events = [{"type": "tool_output", "text": text} for text in texts]
    events += [
        {"type": "tool_call", "tool": "t", "args": {chance.choice(FRAGMENTS): text, "more": [text, 1, None]}}
        for text in texts
    ]
    events.append({"type": "tool_call", "tool": "t", "args": {"parts": ["p" * 60_000] * 9}})
    module = (plugin_folder() / "src" / "payloads.js").as_uri()

    written = node("--input-type=module", "-e", PROTECT_EACH_LINE, module, input=json.dumps(events))

    theirs = [parse_event(line.encode()) for line in written.rstrip("\n").split("\n")]
    for event, by_plugin in zip(events, theirs, strict=True):
        assert by_plugin == protect(parse_event(json.dumps(event).encode()))
    assert sum(event.masked > 0 for event in theirs) > 1000
    assert sum(event.sha256 is not None for event in theirs) >= 3


@pytest.mark.real("node", "openclaw")
def test_its_types_check(tmp_path):
    """With the TypeScript that OpenClaw brings, and against OpenClaw's own declarations."""
    openclaw = find("openclaw").resolve().parent
    modules = next(
        path for path in (openclaw / "node_modules", openclaw.parent) if (path / "typescript").is_dir()
    )
    options = {
        **dict.fromkeys(["checkJs", "allowJs", "strict", "noEmit", "skipLibCheck", "noUnusedLocals"], True),
        "target": "esnext",
        "module": "nodenext",
        "types": ["node"],
        "typeRoots": [str(modules / "@types")],
        "paths": {"openclaw/plugin-sdk/*": [str(openclaw / "dist" / "plugin-sdk" / "*.d.ts")]},
    }
    project = tmp_path / "tsconfig.json"
    project.write_text(json.dumps({"compilerOptions": options, "files": [str(plugin_folder() / "index.js")]}))
    assert node(modules / "typescript" / "bin" / "tsc", "--project", project) == ""
