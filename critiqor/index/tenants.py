"""Tenants and their keys. Only a key's SHA-256 is stored; keys are random, so a slow hash adds nothing."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from types import EllipsisType
from typing import TypeVar

import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from critiqor.index.database import Database
from critiqor.index.errors import KeyNeeded, NotFound, Refused, refusal
from critiqor.index.payload import DEFAULT_TENANT, Name
from critiqor.index.schema import keys, tallies, tenants
from critiqor.wording import excerpt, printable

Asker = str | EllipsisType | None
"""A tenant; None for someone with no key; `...` for a caller in this process who has named nobody."""

Named = TypeVar("Named", bound=str | None)
_NAME = TypeAdapter[str](Name)


@dataclass(frozen=True)
class TenantRecord:
    tenant_id: str
    created_at: float
    run_count: int = 0


@dataclass(frozen=True)
class KeyRecord:
    key_id: str
    tenant_id: str
    label: str
    created_at: float
    revoked_at: float | None


class Tenants:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, tenant_id: str) -> TenantRecord:
        record = TenantRecord(checked_name(tenant_id, "The tenant's name"), time.time())
        with self._database.writing() as connection:
            if not ensure_tenant(connection, record.tenant_id, record.created_at):
                raise Refused(f"There is already a tenant named {record.tenant_id}. Choose another name.")
        return record

    def all(self) -> list[TenantRecord]:
        runs = sa.cast(sa.func.coalesce(sa.func.sum(tallies.c.size), 0), sa.BigInteger)
        count = sa.select(runs).where(tallies.c.tenant_id == tenants.c.tenant_id).scalar_subquery()
        with self._database.reading() as connection:
            records = [TenantRecord(*row) for row in connection.execute(sa.select(tenants, count))]
        return sorted(records, key=lambda record: record.tenant_id)

    def asking(self, tenant_id: Named | EllipsisType) -> Named | str:
        """A caller who names nobody is the only tenant there is, or with several, the default one."""
        if not isinstance(tenant_id, EllipsisType):
            return tenant_id
        with self._database.reading() as connection:
            known: list[str] = list(connection.scalars(sa.select(tenants.c.tenant_id).limit(2)))
        return known[0] if len(known) == 1 else DEFAULT_TENANT

    def create_key(self, tenant_id: str, label: str = "") -> str:
        """The key itself, which cannot be shown again."""
        tenant_id = checked_name(tenant_id, "The tenant's name")
        label = checked_name(label, "The label") if label else ""
        key_id = secrets.token_hex(6)
        key = f"cq_{key_id}_{secrets.token_hex(24)}"
        with self._database.writing() as connection:
            if not _exists(connection, tenant_id):
                raise NotFound(f"No tenant named {tenant_id}. `critiqor index tenant add` makes one.")
            row = {"key_id": key_id, "tenant_id": tenant_id, "label": label, "created_at": time.time()}
            connection.execute(keys.insert().values(digest=_digest(key), **row))
        return key

    def keys(self) -> list[KeyRecord]:
        query = sa.select(*keys.c["key_id", "tenant_id", "label", "created_at", "revoked_at"])
        with self._database.reading() as connection:
            return [KeyRecord(*row) for row in connection.execute(query.order_by(keys.c.created_at))]

    def revoke_key(self, key_id: str) -> None:
        revoke = keys.update().values(revoked_at=sa.func.coalesce(keys.c.revoked_at, time.time()))
        with self._database.writing() as connection:
            if not connection.execute(revoke.filter_by(key_id=printable(key_id))).rowcount:
                raise NotFound(
                    f"No key has the id {excerpt(key_id, 16)}. `critiqor index key list` has them."
                )

    def holder_of(self, key: str) -> str:
        query = sa.select(keys.c.tenant_id).filter_by(digest=_digest(key), revoked_at=None)
        with self._database.reading() as connection:
            tenant_id: str | None = connection.scalar(query)
        if tenant_id is None:
            raise KeyNeeded("The key is unknown or revoked. `critiqor index key create` makes a new one.")
        return tenant_id


def ensure_tenant(connection: sa.Connection, tenant_id: str, created_at: float) -> bool:
    """Whether the tenant is new."""
    if _exists(connection, tenant_id):
        return False
    connection.execute(tenants.insert().values(tenant_id=tenant_id, created_at=created_at))
    return True


def checked_name(name: str, subject: str) -> str:
    try:
        return _NAME.validate_python(name)
    except ValidationError as error:
        raise refusal(subject, error) from None


def _exists(connection: sa.Connection, tenant_id: str) -> bool:
    return connection.execute(tenants.select().filter_by(tenant_id=tenant_id)).first() is not None


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode("utf-8", "replace")).hexdigest()
