from collections.abc import Iterator

from critiqor.importer import (
    Event,
    Importer,
    Log,
    Message,
    Record,
    TokenUsage,
    ToolCallEvent,
    ToolOutputEvent,
    Transcript,
    UnknownRecord,
)


class Pocket(Importer):
    framework = "pocket"

    def recognizes(self, log: Log) -> bool:
        return any("pocket" in line for line in log.sample)

    def read(self, log: Log) -> Iterator[Transcript]:
        yield Transcript(log.convert(events), session=log.path.stem)


def events(record: Record) -> Iterator[Event]:
    line, ref = record.value, record.ref
    if line["kind"] in ("asked", "said"):
        role = "user" if line["kind"] == "asked" else "assistant"
        yield Message(role=role, text=line["text"], source_ref=ref)
    elif line["kind"] == "did":
        yield ToolCallEvent(call_id=str(ref), tool=line["tool"], args=line["args"], source_ref=ref)
        yield ToolOutputEvent(call_id=str(ref), text=line["text"], exit_code=line.get("exit"), source_ref=ref)
    elif line["kind"] == "paid":
        yield TokenUsage(model=line["model"], input=line["in"], output=line["out"], source_ref=ref)
    else:
        raise UnknownRecord(line["kind"])
