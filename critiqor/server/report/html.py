"""The dashboard in one file, with its data inside. Its policy forbids every request."""

import base64
import hashlib
import json
import re

from critiqor.server.bundle import STATIC, document
from critiqor.server.report.contents import Report

# What an HTML parser would act on or replace. In the bundle these occur only inside literals.
_NOT_INLINABLE = re.compile(r"<(?=/script|!--)|[\x00-\x08]", re.IGNORECASE)


def render_html(report: Report) -> str:
    styles = (STATIC / "app.css").read_text("utf-8")
    script = _NOT_INLINABLE.sub(
        lambda match: f"\\x{ord(match[0]):02x}", (STATIC / "app.js").read_text("utf-8")
    )
    data = json.dumps(report.model_dump(mode="json"), separators=(",", ":")).replace("<", "\\u003c")
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(styles)}; "
        "font-src data:; img-src data:; base-uri 'none'; form-action 'none'"
    )
    return document(
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n<style>{styles}</style>',
        f'<script type="application/json" id="report">{data}</script>\n<script>{script}</script>',
    )


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
