"""What the detectors would say of a reply that is not yet in the evidence."""

from dataclasses import replace

from critiqor.analysis.board import Board, OpenFinding
from critiqor.analysis.dispatch import Dispatcher
from critiqor.analysis.engine import Engine
from critiqor.detector import Message, Turn
from critiqor.masking import protect
from critiqor.plugins import installed_detectors, observed_types


def rehearse(engine: Engine, session: str, text: str) -> list[OpenFinding]:
    """Only those that go by the turn alone, since these are new and have seen nothing else."""
    if (run := engine.run_of(session)) is None:
        return []
    reply = protect(Message(role="assistant", text=text, session=session, seq=engine.seq + 1))
    sound = {status.name for status in engine.dispatcher.statuses() if not status.error}
    judges = [
        p
        for p in installed_detectors()
        if p.name in sound and p.target and observed_types(p.target) == (Turn,)
    ]
    dispatcher = Dispatcher(judges, engine.settings.detectors, board := Board())
    dispatcher.judge(replace(run, turn=run.turn.ending_with(reply)), reply.seq, [])
    return board.entries()
