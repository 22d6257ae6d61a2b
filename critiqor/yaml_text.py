"""Changing a YAML file that a person keeps, with its comments, quotes and long lines as they are."""

import io
from typing import Any


def parsed(text: str) -> Any:
    """Raises `ValueError`."""
    from ruamel.yaml.error import YAMLError

    try:
        return _yaml().load(text) or {}
    except YAMLError as error:
        raise ValueError(str(error)) from None


def written(document: Any) -> str:
    _yaml().dump(document, text := io.StringIO())
    return text.getvalue()


def _yaml() -> Any:
    from ruamel.yaml import YAML

    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 2**16
    yaml.indent(sequence=4, offset=2)
    return yaml
