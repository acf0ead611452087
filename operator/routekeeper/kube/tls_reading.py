"""Reads the API server's answers without leaving holes in the C heap."""

import ssl
from typing import Any, cast

_LONGEST_RECORD = 16 * 1024


class RecordReader(ssl.SSLObject):
    """The event loop asks for 256 KiB at every read. Python allocates that, and shrinks it to what came.

    What is cut off is too small for the next read, so under churn the heap would grow without end.
    """

    def read(self, len: int = 1024, buffer: Any = None) -> bytes:
        if buffer is not None:
            return super().read(len, buffer)
        record = bytearray(min(len, _LONGEST_RECORD))
        # Given a buffer, it returns a count.
        return bytes(record[: cast(int, super().read(len, record))])
