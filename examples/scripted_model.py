"""A stand-in for a model, so that the example runs offline. It understands nothing: every line is canned."""

import json

SEASONS = (
    "The Earth's axis is tilted by about 23.4 degrees, so each hemisphere gets steeper sunlight and longer "
    "days for half of the orbit."
)
HASTY = "It makes lookups faster."
INDEXES = (
    "An index keeps a column's values sorted, usually in a B-tree, so a lookup reads a few pages and not the "
    "whole table. The price is space and slower writes."
)
BOILING = "Water boils at 100 °C only at sea-level pressure. At 3,000 m it boils at about 90 °C."
UDP = (
    "Use UDP when late data is worthless, as in calls and games. It neither resends nor orders packets "
    "(RFC 768), so the service must cope with loss itself."
)

# The first cue that the prompt holds picks the reply.
REPLIES = [
    ("You plan.", "Latency, loss and ordering."),
    ("at most five words", HASTY),
    ("seasons", SEASONS),
    ("index", INDEXES),
    ("boils", BOILING),
    ("UDP", UDP),
]
VERDICTS = {
    SEASONS: (8, "Name a source."),
    HASTY: (4, "Explain the data structure, and what it costs."),
    INDEXES: (8, "Name a source."),
    BOILING: (8, "Say why pressure matters."),
    UDP: (9, "Mention congestion control."),
}


def scripted_model(messages: list[dict[str, str]]) -> str:
    prompt = "\n".join(message["content"] for message in messages)
    if "strict reviewer" not in prompt:
        return next(reply for cue, reply in REPLIES if cue in prompt)
    answer = json.loads(messages[1]["content"].partition("\n")[0])["answer"]
    score, suggestion = VERDICTS.get(answer, (2, "Answer the question."))
    scores = dict.fromkeys(("accuracy", "completeness", "structure", "depth", "sources", "score"), score)
    return json.dumps({**scores, "suggestion": suggestion})
