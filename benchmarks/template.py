"""The very objects that routekeeper writes for one route, for the two operators that it is compared with."""

import os
from pathlib import Path
from typing import Any

import orjson

LISTED = "every kind is listed"
VARIABLE = "BENCH_TEMPLATE"
SAMPLE_NUMBER, SAMPLE_NAMESPACE, SAMPLE_UID = "99999", "sample-namespace", "sample-uid"


class Template:
    def __init__(self) -> None:
        self._text = Path(os.environ[VARIABLE]).read_text()

    def fill(self, name: str, namespace: str, uid: str) -> Any:
        """The Service, the Ingress and the status."""
        text = self._text.replace(SAMPLE_NUMBER, name.rpartition("-")[2])
        return orjson.loads(text.replace(SAMPLE_NAMESPACE, namespace).replace(SAMPLE_UID, uid))
