"""Prints the JSON Schema of all that the page and the server exchange. `npm run types` makes types of it."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, models_json_schema

from critiqor.fleet.digest import Digest
from critiqor.server.evidence.rows import LatestRows, RowPage, RowQuery
from critiqor.server.history import HistoryPage, HistoryQuery
from critiqor.server.report.contents import Report
from critiqor.server.routes.changes import SilenceRequest
from critiqor.server.routes.history import PatternList, Period
from critiqor.server.routes.index import AgentDetail, IndexOverview

ROOTS: dict[JsonSchemaMode, list[type[BaseModel]]] = {
    "validation": [HistoryQuery, Period, RowQuery, SilenceRequest],
    "serialization": [
        AgentDetail,
        Digest,
        HistoryPage,
        IndexOverview,
        LatestRows,
        PatternList,
        Report,
        RowPage,
    ],
}


class ForTypeScript(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """An answer holds every field, whether or not it has a default."""
        return self.mode == "serialization" or super().field_is_required(field, total)

    def field_title_should_be_set(self, schema: Any) -> bool:
        """Each title would become a type of its own."""
        return False


if __name__ == "__main__":
    models = [(model, mode) for mode, roots in ROOTS.items() for model in roots]
    references, schema = models_json_schema(models, title="Exchanged", schema_generator=ForTypeScript)
    print(json.dumps({**schema, "anyOf": list(references.values())}))
