"""Requests to the API server, with plain dicts."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import aiohttp
import orjson

from routekeeper.cluster.views import Json
from routekeeper.runtime.credentials import Credentials
from routekeeper.runtime.leader.leadership import Leadership, NotLeadingError
from routekeeper.runtime.telemetry.metrics import Metrics

JSON_PATCH = "application/json-patch+json"
MERGE_PATCH = "application/merge-patch+json"
_TIMEOUT = aiohttp.ClientTimeout(total=30, sock_connect=5)


class ApiError(Exception):
    """Status 0 means that no answer came."""

    def __init__(self, status: int, message: str, reason: str = "", causes: Sequence[str] = ()) -> None:
        super().__init__(" ".join(message.split()))
        self.status, self.reason, self.causes = status, reason, causes

    @property
    def is_stale(self) -> bool:
        """The object is not as the request assumed."""
        return self.status in (404, 409)

    @property
    def is_passing(self) -> bool:
        return self.status in (0, 401, 408, 429) or self.status >= 500


def error_from(status: int, body: bytes | Json) -> ApiError:
    try:
        answer = body if isinstance(body, dict) else orjson.loads(body)
        causes = [cause.get("reason", "") for cause in (answer.get("details") or {}).get("causes", ())]
        return ApiError(status, answer["message"], answer.get("reason", ""), causes)
    except (ValueError, KeyError, TypeError, AttributeError):
        return ApiError(status, f"the API server answered {status}")


class Client:
    def __init__(self, credentials: Credentials, metrics: Metrics) -> None:
        self.server = credentials.server
        self.leadership = Leadership()
        self._credentials, self._metrics = credentials, metrics
        self.session = self.new_session()

    def new_session(
        self, *middlewares: aiohttp.ClientMiddlewareType, **options: Any
    ) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._credentials.ssl_context),
            headers={"User-Agent": f"routekeeper/{version('routekeeper')}", "Accept": "application/json"},
            middlewares=(*middlewares, self._count, self._credentials.authenticate),
            proxy=self._credentials.proxy,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=_TIMEOUT,
            **options,
        )

    async def get(self, path: str, **params: str) -> Json:
        return await self.request("GET", path, params=params)

    async def write(
        self, method: str, path: str, body: object, content_type: str = "application/json"
    ) -> Json:
        try:
            async with self.leadership.writing():
                return await self.request(method, path, body, content_type)
        except NotLeadingError:
            raise ApiError(0, "this replica does not hold the Lease") from None

    async def request(
        self,
        method: str,
        path: str,
        body: object = None,
        content_type: str = "application/json",
        **options: Any,
    ) -> Json:
        """For reads, and for writes that need no leadership."""
        if body is not None:
            options |= {"data": orjson.dumps(body), "headers": {"Content-Type": content_type}}
        try:
            async with self.session.request(method, self.server + path, **options) as response:
                payload = await response.read()
            if response.status >= 300:
                raise error_from(response.status, payload)
            answer: Json = orjson.loads(payload)
        except (aiohttp.ClientError, TimeoutError, orjson.JSONDecodeError) as error:
            raise ApiError(0, str(error) or "the API server did not answer in time") from None
        return answer

    async def _count(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        code = "error"
        try:
            response = await send(request)
            code = str(response.status)
            return response
        finally:
            self._metrics.api_requests.labels(code, request.method).inc()
