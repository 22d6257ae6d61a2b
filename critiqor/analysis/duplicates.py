"""Counts the steps that repeat an earlier call and its result."""

from collections import OrderedDict

from critiqor.steps import Step

REMEMBERED_KEYS = 100_000
KEPT_STEPS = 200


class Duplicates:
    """Cleaning a result of its timestamps and ids is dear, so it waits until the call comes again."""

    def __init__(self) -> None:
        self.steps = self.count = 0
        self._recent: set[int] = set()
        self._older: set[int] = set()
        self._uncleaned: OrderedDict[int, Step] = OrderedDict()

    def add(self, step: Step) -> None:
        self.steps += 1
        output = step.output
        call = hash((output.session, step.call_key))
        unseen = output.seq if output.attachments else output.sha256
        verbatim = self._recall(hash((call, output.exit_code, unseen or output.text)))
        if self._recall(call):
            if first := self._uncleaned.pop(call, None):
                self._recall(hash((call, first.result_key)))
            self.count += self._recall(hash((call, step.result_key))) or verbatim
        else:
            self._uncleaned[call] = step
            if len(self._uncleaned) > KEPT_STEPS:
                self._uncleaned.popitem(last=False)

    def _recall(self, key: int) -> bool:
        """Whether the key was known. It is from now on."""
        known = key in self._recent or key in self._older
        self._recent.add(key)
        if len(self._recent) == REMEMBERED_KEYS:
            self._older, self._recent = self._recent, set()
        return known
