"""libyaml's event stream. Unlike PyYAML's loaders it does not recurse, so no input can overflow the stack."""

from collections.abc import Iterator
from typing import Any

import yaml

_Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def events(text: str) -> Iterator[Any]:
    # Files joined with `cat` keep their byte order marks.
    return iter(_Parser(text.replace("\n\ufeff", "\n")).get_event, None)
