"""The built front end, and the document that holds it."""

from pathlib import Path
from urllib.parse import quote

import critiqor_web

STATIC = Path(critiqor_web.__file__).parent / "static"


_ICON = "data:image/svg+xml," + quote(
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="7" '
    'fill="#5457d6"/><path d="M15.6 7.8a5.5 5.5 0 1 0 0 8.4M17.3 12h.01" fill="none" stroke="#fff" '
    'stroke-width="2.4" stroke-linecap="round"/></svg>'
)


def document(head: str, scripts: str) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="color-scheme" content="light dark">\n'
        f'<title>Critiqor</title>\n<link rel="icon" href="{_ICON}">\n{head}\n</head>\n'
        '<body>\n<div id="app"></div>\n'
        "<noscript>This page needs JavaScript. <code>critiqor show</code> does not.</noscript>\n"
        f"{scripts}\n</body>\n</html>\n"
    )
