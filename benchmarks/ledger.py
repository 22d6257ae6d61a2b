"""The ledger on its worst run, a million model calls: memory, and the time that a live snapshot takes."""

import resource
import sys
import time
from dataclasses import replace

from benchmarks.figures import report
from critiqor.analysis.cost import Ledger
from critiqor.analysis.prices import PriceList
from critiqor.detector import Run, TokenUsage, Waste

CALLS = 1_000_000
CLAIMS = 200


def main() -> None:
    ledger, run, claims = Ledger(PriceList({})), Run(), []
    for seq in range(1, CALLS + 1):
        usage = TokenUsage(seq=seq, model="claude-sonnet-4-5", input=10, output=200, cache_read=seq % 150_000)
        ledger.record(usage, None, run)
        if seq % (CALLS // CLAIMS) == 1:
            claims.append(Waste(start=usage, end=replace(usage, seq=seq + 500), tokens_each=5000))
    for which in ("first", "next"):
        started = time.process_time()
        ledger.analysis(ledger.attribute(claims))
        report(f"{which} snapshot, {CLAIMS} findings", 1000 * (time.process_time() - started), "ms of CPU")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    report("peak memory of the process", peak, "MB", at_most=200)


if __name__ == "__main__":
    main()
