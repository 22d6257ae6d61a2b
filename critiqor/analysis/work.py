"""Which turn of a run the outcome speaks of."""

from critiqor.agent import Profile
from critiqor.facts.turn import Turn


class LatestWork:
    """Small talk and idle heartbeats that follow a piece of work change nothing."""

    def __init__(self) -> None:
        self._worked: Turn | None = None
        self._latest: Turn | None = None
        self._profile = Profile()

    def follow(self, turn: Turn, profile: Profile) -> None:
        if turn is not self._latest:
            self._worked, self._latest, self._profile = self.turn, turn, profile

    @property
    def turn(self) -> Turn | None:
        worked, latest = self._worked, self._latest
        if worked is None or latest is None or not (worked.steps or worked.last_words):
            return latest
        was_asked = latest.request is None or self._profile.trigger_of(latest.request) in ("user", "cron")
        if not (was_asked or latest.deeds):
            return worked
        is_talk = worked.steps and latest.reply and not latest.stop
        has_begun = (
            latest.steps or latest.awaited_calls or latest.error or (latest.last_words and not is_talk)
        )
        return latest if has_begun else worked
