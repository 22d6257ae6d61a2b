"""Writes the masking rules where the OpenClaw plugin can load them: `python -m scripts.masking_rules`."""

import json
from dataclasses import asdict
from pathlib import Path

from critiqor.masking.rules import rule_book

MODULE = Path(__file__).parent.parent / "clawhub" / "critiqor-openclaw" / "src" / "masking-rules.js"


def module_text() -> str:
    notice = "// Generated from critiqor/masking/rules.toml by `python -m scripts.masking_rules`."
    return f"{notice}\n\nexport default {json.dumps(asdict(rule_book()), indent=2)};\n"


if __name__ == "__main__":
    MODULE.write_text(module_text(), encoding="utf-8")
