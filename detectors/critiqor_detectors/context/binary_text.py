from collections.abc import Iterator
from dataclasses import dataclass

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Run,
    Step,
    Waste,
    code,
    counted,
    regex,
    size_of,
    tokens_in,
)

SAMPLE = 240
GARBAGE_SHARE = 0.1
HARMFUL_SIZE = 20_000

# Escape, backspace and form feed are left out: terminal output is full of them.
_GARBAGE = regex(r"[\x00-\x07\x0e-\x1a\x1c-\x1f\x7f-\x9f\ufffd]")
_BASE64 = regex(r"[A-Za-z0-9+/=_\\\r\n-]+")
_ANNOUNCED = regex(r"base64|iVBORw0K|JVBERi0|/9j/|UEsDB")


@dataclass
class BinaryText(Detector):
    """Binary data or base64 went into the context as text.

    Why it matters: the model cannot read it, it takes far more tokens than prose, and it can make the
    provider refuse every later request.

    Example: the agent prints a PDF, and 90,000 control characters and replacement marks enter the prompt.

    Not this: an image sent as an image, a hash or key, coloured terminal output, or a non-Latin script.

    Fix: convert the file to text first, and start a new session if this one is stuck.

    Instruction: Never print a binary file or base64. Check a file's type first, and convert it to text or use
    the tool made for it.
    """

    binary_characters: int = 1000
    """The least raw binary data worth reporting."""
    base64_characters: int = 8000
    """The least base64 worth reporting."""

    def observe(self, event: Message | Step, run: Run) -> Iterator[Finding]:
        payload, tool = (event.output, event.tool) if isinstance(event, Step) else (event, None)
        size = size_of(payload)
        if size < self.binary_characters or not (kind := self._kind(payload.text, size)):
            return
        source = code(tool) if tool else "A message"
        summary = f"{source} put {counted(size, 'character')} of {kind} into the context as text."
        yield Finding(
            key=payload.id,
            mode="context_pollution",
            severity="medium" if size >= HARMFUL_SIZE else "low",
            summary=summary,
            evidence=event.events if isinstance(event, Step) else [event],
            chain=[Cause(payload, summary)],
            waste=Waste(start=payload, tokens_each=tokens_in(size)),
            tool=tool,
            fix="Convert the file to text first, or pass its path or a real attachment. "
            + run.profile.fix("binary_text", "Drop the data from the history."),
        )

    def _kind(self, text: str, size: int) -> str | None:
        """Judged by samples, which keeps the cost the same for any size."""
        # Not the very middle, where a text that was shortened has its seam.
        first, middle, last = len(text) // 8, 3 * len(text) // 8, 3 * len(text) // 4
        sample, flanks = text[middle : middle + SAMPLE], (text[at : at + SAMPLE] for at in (first, last))
        if _is_garbage(sample):
            return "binary data" if any(map(_is_garbage, flanks)) else None
        if size < self.base64_characters or not (_is_unbroken(sample) and any(map(_is_unbroken, flanks))):
            return None
        # Unlike hex, a gene sequence or a list of paths, base64 has plenty of both cases.
        is_mixed = min(sum(map(str.isupper, sample)), sum(map(str.islower, sample))) > SAMPLE / 6
        return "base64" if is_mixed or _ANNOUNCED.search(text, 0, 400) else None


def _is_garbage(sample: str) -> bool:
    escaped = sample.count("\\u000") + sample.count("\\ufffd") if "\\u" in sample else 0
    return escaped * 6 + len(_GARBAGE.findall(sample)) > GARBAGE_SHARE * len(sample)


def _is_unbroken(sample: str) -> bool:
    return sample.count("\n") <= SAMPLE // 60 and bool(_BASE64.fullmatch(sample))
