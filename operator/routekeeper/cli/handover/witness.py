"""Asks for each path before a handover and during it, as a client would."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import urllib3

from routekeeper.migration.model import ImportedPath
from routekeeper.routing.route import Request

_MOST_REQUESTS = 40
_GUARDED = (401, 403)


class Witness:
    """It compares statuses. Whatever the Ingress answered badly may be answered badly still."""

    def __init__(self, entries: Iterable[ImportedPath], old_address: str | None) -> None:
        asked = {
            Request("https" if each.tls else "http", each.host.replace("*", "any"), each.path): None
            for each in entries
        }
        self._old_address = old_address
        requests = list(asked)[:_MOST_REQUESTS] if old_address else []
        statuses = _statuses(old_address or "", requests)
        self._before = {each: status for each, status in zip(requests, statuses, strict=True) if status}

    @property
    def can_tell(self) -> bool:
        return bool(self._before)

    def complaints(self, address: str | None) -> Iterator[str]:
        if not (address := address or self._old_address):
            return
        for (request, before), now in zip(
            self._before.items(), _statuses(address, list(self._before)), strict=True
        ):
            if _is_worse(before, now):
                url = f"{request.scheme}://{request.host}{request.path}"
                yield f"{url} gave {before}, and now gives {now or 'no answer'} at {address}"


def _is_worse(before: int, now: int | None) -> bool:
    if before in _GUARDED:
        return now not in _GUARDED
    return before < 400 and (now is None or now >= 400)


def _statuses(address: str, requests: Sequence[Request]) -> list[int | None]:
    # Nothing secret is sent, and only the status is read.
    warnings.filterwarnings("ignore", "Unverified HTTPS request")
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda each: _status(address, each), requests))


def _status(address: str, request: Request) -> int | None:
    pool = (
        urllib3.HTTPSConnectionPool(address, 443, cert_reqs="CERT_NONE", server_hostname=request.host)
        if request.scheme == "https"
        else urllib3.HTTPConnectionPool(address, 80)
    )
    headers = {"Host": request.host, "User-Agent": "routekeeper-handover"}
    try:
        with pool:
            return pool.urlopen(
                "GET",
                request.path,
                headers=headers,
                timeout=5,
                retries=False,
                redirect=False,
                preload_content=False,
            ).status
    except urllib3.exceptions.HTTPError:
        return None
