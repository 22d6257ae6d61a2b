"""The built front end, and the document that holds it."""

from pathlib import Path

import critiqor_web

STATIC = Path(critiqor_web.__file__).parent / "static"


def document(head: str, scripts: str) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="color-scheme" content="light dark">\n'
        f'<title>Critiqor</title>\n<link rel="icon" href="data:,">\n{head}\n</head>\n'
        '<body>\n<div id="app"></div>\n'
        "<noscript>This page needs JavaScript. <code>critiqor show</code> does not.</noscript>\n"
        f"{scripts}\n</body>\n</html>\n"
    )
