"""Which runs a question covers. Every query across tenants gets its WHERE clause here."""

from typing import Any, Self

import sqlalchemy as sa
from pydantic import ValidationError

from critiqor.index.errors import KeyNeeded, refusal
from critiqor.index.payload import Category, Fields, Name
from critiqor.index.schema import REACH, runs
from critiqor.index.visibility import Scope

Condition = sa.ColumnElement[bool]


class Selection(Fields):
    tenant_id: Name | None
    """Who is asking. None: someone with no key."""
    scope: Scope
    category: Category | None = None
    benchmark_id: Name | None = None
    benchmark_version: Name | None = None
    owner: Name | None = None
    """The tenant of the agent."""
    agent_id: Name | None = None

    @classmethod
    def of(cls, tenant_id: str | None, scope: Scope | None = None, **filters: str | None) -> Self:
        """By default, all that the asker may see."""
        widest = "public" if tenant_id is None else "global"
        try:
            selection = cls.model_validate({"tenant_id": tenant_id, "scope": scope or widest, **filters})
        except ValidationError as error:
            raise refusal("The question", error) from None
        if tenant_id is None and selection.scope != "public":
            raise KeyNeeded(f"The {selection.scope} scope needs a key. Send one, or use the public scope.")
        return selection

    def narrowed(self, **filters: str | None) -> Self:
        return self.model_copy(update=filters)

    def named(self, table: sa.FromClause = runs) -> Condition:
        """The runs that may appear under their agent's name."""
        if self.benchmark_id:
            return self._where(table, table.c.reach == REACH["public_benchmark_opt_in"])
        return self._where(table, self._open(table))

    def counted(self) -> Condition:
        """The runs that may add to totals. Anonymous ones never do for a question about an agent."""
        if self.agent_id or self.owner:
            return self.named()
        return self._where(runs, self._open(runs) | (runs.c.reach == REACH["anonymous"]))

    def _open(self, table: sa.FromClause) -> Condition:
        return table.c.reach >= REACH["public" if self.scope == "public" else "shared"]

    def _where(self, table: sa.FromClause, of_others: Condition) -> Condition:
        own = table.c.tenant_id == self.tenant_id
        visible = {"tenant": own, "global": own | of_others, "public": of_others}[self.scope]
        filters: dict[str, Any] = self.model_dump(exclude={"tenant_id", "scope"}, exclude_none=True)
        columns = {"owner": "tenant_id"}
        return sa.and_(
            visible, *(table.c[columns.get(name, name)] == value for name, value in filters.items())
        )

    @property
    def population(self) -> str:
        others = (
            "opted-in" if self.benchmark_id else "public" if self.scope == "public" else "shared and public"
        )
        whose = {
            "tenant": f"The runs of tenant {self.tenant_id}",
            "global": f"The runs of tenant {self.tenant_id}, and other tenants' {others} runs,",
            "public": f"Every tenant's {others} runs",
        }[self.scope]
        benchmark = " ".join(filter(None, (self.benchmark_id, self.benchmark_version)))
        return f"{whose} in {self.category}{f' on benchmark {benchmark}' if benchmark else ''}."
