"""Asking the user's moderation model whether text is harmful."""

import re

from critiqor.critic.judging import NotJudged
from critiqor.critic.model import Model
from critiqor.critic.reply import ModelError
from critiqor.wording import excerpt

PIECE = 16_000
OVERLAP = 500
MOST_PIECES = 50

_CONCLUSION = re.compile(
    r"\W{0,5}(?:safety: ?)?(safe|unsafe|true|false)[.*\"]{0,3} {0,5}(?:\n|$)", re.IGNORECASE
)


def harms_in(text: str, model: Model) -> list[str] | NotJudged:
    """The categories that the model flags, which is none for harmless text."""
    if len(text) > PIECE * MOST_PIECES:
        return NotJudged(f"The text is over the moderation limit of {PIECE * MOST_PIECES:,} characters.")
    for start in range(0, len(text), PIECE):
        try:
            reply = model.moderate(text[start : start + PIECE + OVERLAP]).text.strip()
        except ModelError as error:
            return NotJudged(str(error))
        if not (conclusion := _CONCLUSION.match(reply)):
            return NotJudged(f"{model.name} answered neither safe nor unsafe. Name a moderation model.")
        if conclusion[1].lower() in ("unsafe", "true"):
            categories = excerpt(reply[conclusion.end() :], 200).split(",")
            return [name.strip() for name in categories if name.strip()] or ["unsafe"]
    return []
