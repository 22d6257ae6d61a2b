"""What `critiqor.toml` can hold."""

import re
from collections.abc import Iterable
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from critiqor.errors import CritiqorError
from critiqor.grades import Severity
from critiqor.wording import counted, dollars


def _web_address(text: str) -> str:
    if not re.match(r"(?i)https?://[^/\s]", text):
        raise ValueError("an address must start with http:// or https://")
    return text


def time_of_day(value: object) -> time:
    """Not left to pydantic, which takes 8 for eight seconds past midnight."""
    if match := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(value).strip()):
        return time(int(match[1]), int(match[2]))
    raise ValueError("give a time of day, such as 08:00 or 17:30")


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Address = Annotated[str, AfterValidator(_web_address)]
Rate = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


_BUDGET = re.compile(
    r"\$?(?P<amount>\d{1,12}(?:\.\d{1,6})?) ?(?:(?P<scale>[km]?) ?(?P<tokens>tokens))?"
    r"(?:/(?P<per>run|agent|day))?"
)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Price(Section):
    """Dollars for a million tokens. A cache rate that is left out is the input rate."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = None
    """For writes that are kept for an hour. Left out, it is `cache_write`."""


class Silence(Section):
    """Matches the findings that agree with every field given."""

    detector: str | None = None
    tool: str | None = None
    agent: str | None = None
    reason: str = "This is intended."

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.detector or self.tool or self.agent):
            raise ValueError("name a detector, a tool or an agent")
        return self

    def matches(self, detector: str, tool: str | None, agent: str | None) -> bool:
        """In any letter case: one agent's `Bash` is another's `bash`."""
        pairs = (self.detector, detector), (self.tool, tool), (self.agent, agent)
        return all(wanted is None or wanted.casefold() == (name or "").casefold() for wanted, name in pairs)


class Budget(Section):
    per: Annotated[Literal["run", "agent", "day"], AnyCase] = "run"
    """`agent`: one agent's spend in a day. `day`: all agents together."""
    dollars: Positive | None = None
    tokens: Annotated[int, Field(gt=0, le=2**62)] | None = None
    agent: str | None = None
    """Applies to this agent only."""
    warn_at: Annotated[float, Field(gt=0, le=1)] = 0.8

    @model_validator(mode="after")
    def _has_one_limit(self) -> Self:
        if (self.dollars is None) == (self.tokens is None):
            raise ValueError("give either dollars or tokens")
        return self

    def __str__(self) -> str:
        limit = counted(self.tokens, "token") if self.tokens else dollars(self.dollars)
        whose = self.agent or ("each agent" if self.per == "agent" else None)
        return f"{limit} a {'run' if self.per == 'run' else 'day'}" + (f" for {whose}" if whose else "")


class Guard(Section):
    mode: Annotated[Literal["off", "dry-run", "on"], AnyCase] = "off"
    loops: bool = True
    """Refuse looping calls, and end a turn that loops on."""
    budgets: bool = True
    """Stop a run whose budget is spent."""
    send_back: bool = True
    """Refuse, once, a finish that the evidence does not bear out."""
    irreversible: bool = True
    """Hold, once, a call that would destroy work."""


class Alerts(Section):
    apprise: list[str] = []
    webhooks: list[Address] = []
    minimum_severity: Annotated[Severity, AnyCase] = "high"
    include_text: bool = False
    """Whether alerts may quote prompts, arguments and tool output."""
    digest_at: Annotated[time, BeforeValidator(time_of_day)] | None = None
    """The local time at which the service and `watch` send the day's digest."""


class Retention(Section):
    days: Positive | None = None
    megabytes: Positive | None = None


class Index(Section):
    url: Address | None = None
    category: str = "general"


class Settings(Section):
    detectors: dict[str, dict[str, Any]] = {}
    """For each detector, its fields, or `enabled = false`."""
    prices: dict[str, Price] = {}
    silence: list[Silence] = []
    budgets: list[Budget] = []
    guard: Guard = Field(default_factory=Guard)
    alerts: Alerts = Field(default_factory=Alerts)
    retention: Retention = Field(default_factory=Retention)
    index: Index = Field(default_factory=Index)
    _file: Path | None = None

    @property
    def file(self) -> Path | None:
        """Where they were read from."""
        return self._file

    def read_from(self, file: Path) -> Self:
        self._file = file.resolve()
        return self


def with_budgets(settings: Settings, texts: Iterable[str]) -> Settings:
    """Adds budgets written as on the command line: `5`, `20/day`, `500k tokens`, `2m tokens/agent`."""
    return settings.model_copy(update={"budgets": [*settings.budgets, *map(_budget, texts)]})


def _budget(text: str) -> Budget:
    match = _BUDGET.fullmatch(text.strip().lower())
    amount = float(match["amount"]) * {"k": 1e3, "m": 1e6}.get(match["scale"], 1) if match else 0
    if not match or amount <= 0 or (match["tokens"] and amount < 1):
        raise CritiqorError(
            f"Cannot read the budget {text!r}. Give dollars or tokens above zero: 5, 20/day or '500k tokens'."
        )
    limit = {"tokens": round(amount)} if match["tokens"] else {"dollars": amount}
    return Budget.model_validate({"per": match["per"] or "run", **limit})
