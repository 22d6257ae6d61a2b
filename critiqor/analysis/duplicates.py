"""Counts the steps that repeat an earlier call and its result."""

from collections import OrderedDict

from critiqor.facts import Step

REMEMBERED_STEPS = 100_000
KEPT_CALLS = 200
RESULTS_OF_ONE_CALL = 6


class Duplicates:
    """Cleaning a result of its timestamps and ids is dear, so older steps count only if repeated exactly."""

    def __init__(self) -> None:
        self.steps = self.count = 0
        self._recent: set[int] = set()
        self._older: set[int] = set()
        self._kept: OrderedDict[tuple[str, int], list[Step]] = OrderedDict()

    def add(self, step: Step) -> None:
        self.steps += 1
        output = step.output
        call = output.session, step.call_key
        unseen = output.seq if output.attachments else output.sha256
        verbatim = hash((call, output.exit_code, unseen or output.text))
        earlier = self._kept.pop(call, [])
        if self._recall(verbatim) or (earlier and any(step.result_key == e.result_key for e in earlier)):
            self.count += 1
        else:
            earlier.append(step)
            del earlier[:-RESULTS_OF_ONE_CALL]
        self._kept[call] = earlier or [step]
        if len(self._kept) > KEPT_CALLS:
            self._kept.popitem(last=False)

    def _recall(self, key: int) -> bool:
        """Whether the key was known. It is from now on."""
        known = key in self._recent or key in self._older
        self._recent.add(key)
        if len(self._recent) == REMEMBERED_STEPS:
            self._older, self._recent = self._recent, set()
        return known
