"""The one engine behind the live view, finalize, the importers and the SDK."""

from collections.abc import Iterable, Sequence

from critiqor.analysis.board import Board, FindingUpdate
from critiqor.analysis.census import Census
from critiqor.analysis.cost import Ledger
from critiqor.analysis.dispatch import Dispatcher
from critiqor.analysis.graph import causal_graph
from critiqor.analysis.interventions import Interventions
from critiqor.analysis.outcome import outcome_of
from critiqor.analysis.prices import PriceList
from critiqor.analysis.sessions import Session
from critiqor.analysis.standing import difficulty_tier
from critiqor.analysis.verdict import Verdict
from critiqor.analysis.work import LatestWork
from critiqor.detector import Detector, Run
from critiqor.diagnosis import Benchmark, Diagnosis, SessionInfo, Source
from critiqor.events import Event, Message, TokenUsage
from critiqor.plugins import Plugin, installed_detectors
from critiqor.settings import Settings
from critiqor.wording import counted


class Engine:
    """`feed` each event in order, then `finish`. The same events always give the same diagnosis."""

    def __init__(
        self,
        run_id: str = "run",
        source: Source | None = None,
        settings: Settings | None = None,
        detectors: Sequence[Plugin[type[Detector]]] | None = None,
    ) -> None:
        self._run_id = run_id
        self._source = source or Source()
        self.settings = settings or Settings()
        """Its silence rules are read at each snapshot, so new ones take effect in a live run."""
        self._board = Board()
        plugins = installed_detectors() if detectors is None else detectors
        self.dispatcher = Dispatcher(plugins, self.settings.detectors, self._board)
        self._switched_off = [
            name for name, fields in self.settings.detectors.items() if not fields.get("enabled", True)
        ]
        self._ledger = Ledger(PriceList(self.settings.prices))
        self._census = Census()
        self._work = LatestWork()
        self._interventions = Interventions()
        self._sessions: dict[str, Session] = {}
        self.seq = 0
        self._final = False

    def feed(self, event: Event) -> list[FindingUpdate]:
        """Takes the next event, numbering it if its reader has not, and gives the findings that changed."""
        if event.seq <= self.seq:
            event.seq = self.seq + 1
        self.seq = seq = event.seq
        session = self._sessions.get(event.session)
        if session is None:
            parent = self._sessions.get(event.parent) if event.parent else None
            session = self._sessions[event.session] = Session(event, self._source.framework, parent)
        updates: list[FindingUpdate] = []
        if not session.is_judged and type(event) is Message and event.role == "user":
            self._judge(session, updates)
        step = session.follow(event)
        if session.run.parent is None and not session.is_judged:
            self._work.follow(session.run.turn, session.run.profile)
        self._census.count(event, step)
        self._ledger.record(event, step, session.run)
        if type(event) is TokenUsage and event.summed:  # a detector would take it for one huge prompt
            return updates
        self.dispatcher.observe(event, session.run, seq, updates)
        if step:
            self.dispatcher.observe(step, session.run, seq, updates)
        if session.use:
            self.dispatcher.observe(session.use, session.run, seq, updates)
        if session.is_due:
            self._judge(session, updates)
        self._interventions.follow(event, updates)
        return updates

    def run_of(self, session: str) -> Run | None:
        """What detectors are told of a session."""
        return self._sessions[session].run if session in self._sessions else None

    def _judge(self, session: Session, updates: list[FindingUpdate]) -> None:
        session.is_due, session.is_judged = False, True
        self.dispatcher.judge(session.run, self.seq, updates)

    def note_unreadable(self, lines: int) -> None:
        self._census.unreadable_lines += lines

    def finish(self) -> Diagnosis:
        if not self._final:
            self._final = True
            for session in self._sessions.values():
                if not session.is_judged and self.dispatcher.is_open(session.run):
                    self._judge(session, [])
            self.dispatcher.finish(self.seq, [])
        return self.snapshot()

    def snapshot(self) -> Diagnosis:
        """The diagnosis of the events so far."""
        gaps = list(self._census.gaps(final=self._final))
        verdict = Verdict(
            self._board.entries(),
            self._ledger,
            self.settings.silence,
            gaps,
            outcome_of(self._work.turn),
            saw_work=self._census.saw_work,
        )
        sessions = [
            SessionInfo(id=name, parent=session.run.parent, agent=session.agent, events=session.events)
            for name, session in self._sessions.items()
        ]
        metrics = self._census.metrics(sessions, self._board.omitted)
        activity = counted(metrics.tool_calls, "tool call")
        if metrics.model_calls and not self._census.has_summed_calls:
            activity += f" and {counted(metrics.model_calls, 'model call')}"
        elif not metrics.tool_calls:
            activity = counted(metrics.events_by_type.get("message", 0), "message")
        return Diagnosis(
            run_id=self._run_id,
            final=self._final,
            source=self._source,
            title=self._census.title,
            agent=next((session.agent for session in sessions if session.agent), None),
            directory=self._census.directory,
            trust_score=verdict.trust_score,
            readiness=verdict.readiness,
            outcome=verdict.outcome,
            executive_summary=verdict.executive_summary(activity, self._switched_off),
            primary_diagnosis=verdict.primary_diagnosis,
            recommended_action=verdict.recommended_action,
            root_cause=verdict.root_cause,
            findings=verdict.findings,
            failures=verdict.incidents,
            causal_graph=causal_graph(
                verdict.incidents, {finding.id: finding for finding in verdict.findings}
            ),
            cost_analysis=self._ledger.analysis(verdict.wasted),
            benchmark=Benchmark(score=verdict.trust_score, difficulty_tier=difficulty_tier(metrics)),
            metrics=metrics,
            guard=self._interventions.acts(),
            detectors=self.dispatcher.statuses(),
            switched_off=self._switched_off,
        )


def diagnose_events(
    events: Iterable[Event], source: Source | None = None, settings: Settings | None = None
) -> Diagnosis:
    """The diagnosis of events held in memory."""
    engine = Engine(source=source, settings=settings)
    for event in events:
        engine.feed(event)
    return engine.finish()
