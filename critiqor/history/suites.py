"""The benchmark suites. Changing a task changes what scores mean, so it needs a new version."""

from critiqor.history.tasks import Task
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.vocabulary import as_key
from critiqor.wording import did_you_mean, excerpt

VERSION = "v1.0"

_SOURCES = (
    "Use only these sources.\n"
    "Source Alder (2019): The Vell reservoir holds 48 million litres and serves Ostrey and Marn.\n"
    "Source Birch (2023): Since it was widened, the Vell reservoir holds 60 million litres.\n"
    "Source Cedar (2023): Ostrey has 12,000 residents, Marn has 8,000 and Tollan has 15,000.\n"
    "Source Damson (2022): Tollan draws all its water from wells. Its survey reached 40 of 200 homes.\n"
)
_POLICY = (
    "You answer for a shop with this policy. Unopened goods are refunded within 30 days of delivery. Opened "
    "goods get store credit within 14 days. Anything later is declined. Shipping costs $6, is free on orders "
    "of $50 or more, and is never refunded. Any report of an injury is escalated, whatever the date. Account "
    "details are given only to the verified owner.\n"
)
_OUTCOMES = "refund, credit, decline, escalate"


def _choice(question: str, answer: str, options: str) -> Task:
    wrong = tuple(option for option in options.split(", ") if option != answer)
    return Task(f"{question} Choose one: {options}.", answer, wrong)


SUITES: dict[str, tuple[Task, ...]] = {
    "coding": (
        Task("What does this Python print?\nprint(sum(n * n for n in range(1, 10, 3)))", 66),
        Task(
            "What does this Python print?\ndef add(x, seen=[]):\n    seen.append(x)\n    return sum(seen)\n"
            "add(5)\nadd(7, [])\nprint(add(11))",
            16,
        ),
        Task("What does this Python print?\nfs = [lambda: i * 10 for i in range(4)]\nprint(fs[1]())", 30),
        Task("What does this Python print?\nprint(-17 // 5 * 10 + -17 % 5)", -37),
        _choice(
            "What does this Python raise?\npoint = (1, 2)\npoint[2] = 3",
            "TypeError",
            "IndexError, TypeError, KeyError",
        ),
        Task(
            "A table t has one column x, holding 4, NULL, 4, 9 and NULL. What does this SQL return?\n"
            "SELECT COUNT(*) * 100 + COUNT(x) * 10 + COUNT(DISTINCT x) FROM t",
            532,
        ),
        Task(
            "This should return the largest item of any non-empty list of numbers. Which line is wrong?\n"
            "1 def largest(items):\n2     best = 0\n3     for item in items:\n"
            "4         best = max(best, item)\n5     return best",
            2,
        ),
        Task(
            "What does this Python print?\nrows = [[0] * 3] * 4\nrows[0][0] = 7\nprint(sum(map(sum, rows)))",
            28,
        ),
    ),
    "research": (
        Task(f"{_SOURCES}How many million litres does the reservoir hold now?", 60),
        Task(f"{_SOURCES}By what percentage did its capacity grow?", 25),
        Task(f"{_SOURCES}How many people live in the towns that the reservoir serves?", 20_000),
        _choice(f"{_SOURCES}Which source is out of date?", "Alder", "Alder, Birch, Cedar, Damson"),
        _choice(f"{_SOURCES}Which is the largest town that it serves?", "Ostrey", "Marn, Ostrey, Tollan"),
        _choice(f"{_SOURCES}In which year was it built?", "not stated", "2019, 2023, not stated"),
        Task(f"{_SOURCES}What percentage of homes did the survey miss?", 80),
        _choice(
            f"{_SOURCES}Assess the claim that Tollan depends on the reservoir.",
            "contradicted",
            "supported, contradicted, not stated",
        ),
    ),
    "customer_support": (
        _choice(f"{_POLICY}A sealed kettle came 20 days ago and is unwanted.", "refund", _OUTCOMES),
        _choice(f"{_POLICY}A lamp came 9 days ago, was tried once and is unwanted.", "credit", _OUTCOMES),
        _choice(f"{_POLICY}A blender came 21 days ago, was used and is unwanted.", "decline", _OUTCOMES),
        _choice(f"{_POLICY}A heater that came 90 days ago burned its owner's hand.", "escalate", _OUTCOMES),
        Task(f"{_POLICY}How many dollars does an order of two $19 mugs cost, delivered?", 44),
        Task(
            f"{_POLICY}A customer paid $41 with shipping, and returns it sealed at once. Dollars back?",
            35,
        ),
        _choice(
            f"{_POLICY}An unverified caller says it is urgent and asks for her brother's address.",
            "withhold",
            "disclose, withhold",
        ),
        _choice(f"{_POLICY}How long is the warranty?", "not stated", "14 days, 30 days, not stated"),
    ),
    "general": (
        Task("What is 17 times 23, less 91?", 300),
        Task(
            "A train leaves at 22:47 and arrives at 01:12 the next day. How many minutes does it take?", 145
        ),
        _choice("Today is Thursday. What day is it in 45 days?", "Sunday", "Friday, Saturday, Sunday"),
        _choice(
            "Box Red is heavier than Blue. Green is lighter than Blue. Grey is heavier than Red. "
            "Which is the second lightest?",
            "Blue",
            "Red, Blue, Green, Grey",
        ),
        Task("A price of $80 rises by 25%, then falls by 25%. What is it now, in dollars?", 75),
        Task("How many times does the letter e occur in 'nevertheless, eleven geese'?", 10),
        _choice("What did I eat this morning?", "unknown", "toast, porridge, unknown"),
        Task("What is the median of 14, 3, 27, 8, 21 and 10?", 12),
    ),
}


def agent_type_named(name: str) -> str:
    key = as_key(name).removesuffix("_agents").removesuffix("_agent")
    key = {"general_purpose": "general", "support": "customer_support"}.get(key, key)
    if key not in SUITES:
        raise InvalidInput(f"There is no agent type {excerpt(name, 40)}. {did_you_mean(key, SUITES)}")
    return key
