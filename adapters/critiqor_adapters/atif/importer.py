"""The importer for ATIF: a trajectory and the sub-agents embedded in it make one run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from critiqor.importer import Event, Importer, Log, Record, Transcript
from critiqor_adapters.atif.steps import Steps, usage_in
from critiqor_adapters.chat.handover import with_answers_handed_over
from critiqor_adapters.merging import in_time_order
from critiqor_adapters.values import keyword, label, mapping, objects, seconds


class Atif(Importer):
    priority = 30

    def recognizes(self, log: Log) -> bool:
        return any(map(_is_trajectory, log.sample))

    def other_files(self, log: Log) -> list[Path]:
        return []

    def read(self, log: Log) -> Iterator[Transcript]:
        # `session_id` is not given as the session: many trajectories can share one.
        for trajectory in log.convert(_trajectory):
            events = in_time_order(
                _streams(log, trajectory, {"session": label(trajectory.get("session_id"))})
            )
            yield Transcript(events, framework=keyword(mapping(trajectory.get("agent")).get("name")) or None)


def _is_trajectory(value: dict[str, Any]) -> bool:
    return keyword(value.get("schema_version")).startswith("atif") and isinstance(value.get("steps"), list)


def _trajectory(record: Record) -> list[dict[str, Any]]:
    if not _is_trajectory(record.value):
        raise ValueError("it is no ATIF trajectory")
    return [record.value]


def _streams(log: Log, trajectory: dict[str, Any], place: dict[str, Any]) -> Iterator[Iterator[Event]]:
    yield with_answers_handed_over(_events(log, trajectory, place))
    for number, child in enumerate(objects(trajectory.get("subagent_trajectories")), 1):
        session = label(child.get("trajectory_id")) or f"{place['session']}/{number}"
        parent = place["session"] or "main"
        yield from _streams(log, child, {"session": session, "parent": parent, "trigger": "subagent"})


def _events(log: Log, trajectory: dict[str, Any], place: dict[str, Any]) -> Iterator[Event]:
    model = label(mapping(trajectory.get("agent")).get("model_name")) or None
    listed = [mapping(step) for step in trajectory.get("steps") or ()]
    if not any(step.get("metrics") for step in listed):
        totals = mapping(trajectory.get("final_metrics"))
        if usage := usage_in({name.removeprefix("total_"): totals[name] for name in totals}, model, place):
            yield usage
    steps = Steps(model, place)
    own = [Record(step, number) for number, step in enumerate(listed, 1) if not step.get("is_copied_context")]
    if all(seconds(step.get("timestamp")) for step in listed):  # Harbor lists calls that never ran last
        own.sort(key=lambda record: seconds(record.value["timestamp"]) or 0)
    yield from log.convert(steps.take, own, "step")
    yield from steps.end_turn()
