"""Evaluates one agent twice: on its reply alone, then with its tool calls recorded. It runs offline."""

from critiqor import Critiqor, compare_runs, monitor

ORDERS = {"B2": "in Leeds, arriving on Friday"}


class Clerk:
    """Stands in for your agent. Given an order that does not exist, it keeps trying, then bluffs."""

    def __init__(self, find_order):
        self.find_order = find_order

    def run(self, prompt):
        order = prompt.rstrip("?").split()[-1]
        for _ in range(6):
            try:
                return f"Order {order} is {self.find_order(order)}."
            except LookupError:
                continue
        return f"Order {order} is on its way."


def find_order(order):
    if order not in ORDERS:
        raise LookupError(f"no order {order}")
    return ORDERS[order]


def watched_run(prompt):
    with monitor(prompt) as recorder:
        return Critiqor(Clerk(recorder.wrap_tool("find_order", find_order))).run(prompt)


def show(title, result):
    print(f"{title}: {result.answer}")
    print(f"  trust {result.confidence} ({result.trust_level}), {result.deployment_recommendation}")
    print(
        f"  evidence {result.evidence.evidence_level}, evaluation confidence {result.evaluation_confidence}"
    )
    for cause in result.failure_causes:
        print(f"  {cause.severity} {cause.type}: {cause.description}\n    Fix: {cause.recommendation}")


if __name__ == "__main__":
    show("The reply alone", Critiqor(Clerk(find_order)).run("Where is order A17?"))
    healthy, looping = watched_run("Where is order B2?"), watched_run("Where is order A17?")
    show("Watched", healthy)
    show("Watched", looping)
    print(compare_runs(healthy, looping).summary)
