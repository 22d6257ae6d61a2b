"""web/src/api/types.ts must describe what the server really sends."""

import re
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from critiqor.server.evidence.listing import LatestRows, RowPage, RowQuery
from critiqor.server.history import HistoryPage, HistoryQuery, PatternList
from critiqor.server.report.contents import Report
from critiqor.server.routes.changes import SilenceRequest
from critiqor.server.routes.index import AgentDetail, IndexOverview

TYPES = (Path(__file__).parents[2] / "web/src/api/types.ts").read_text()
INTERFACES = dict(re.findall(r"^export interface (\w+)[^{]*\{\n([^}]*)\}", TYPES, re.MULTILINE))
ROOTS = (
    Report,
    LatestRows,
    RowPage,
    RowQuery,
    HistoryPage,
    HistoryQuery,
    PatternList,
    SilenceRequest,
    IndexOverview,
    AgentDetail,
)


def models_in(*annotations):
    for annotation in annotations:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            yield annotation.__name__, annotation
            yield from models_in(*(field.annotation for field in annotation.model_fields.values()))
        else:
            yield from models_in(*get_args(annotation))


@pytest.mark.parametrize("name", INTERFACES)
def test_an_interface_has_its_models_fields_and_knows_which_can_be_null(name):
    fields = dict(models_in(*ROOTS))[name].model_fields
    declared = re.findall(r"^  (\w+)(\??): (.*);$", INTERFACES[name], re.MULTILINE)
    assert declared
    for field, optional, kind in declared:
        assert field in fields
        assert optional or kind.endswith("| null") == (type(None) in get_args(fields[field].annotation)), (
            field
        )
