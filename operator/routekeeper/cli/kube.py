"""The command line's requests to the API server. Every failure is one line."""

import re
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import orjson
import pykube
import requests

from routekeeper.cli import kubeconfig
from routekeeper.cluster import loose
from routekeeper.cluster.kinds import Kind
from routekeeper.cluster.views import Json
from routekeeper.errors import RoutekeeperError

FIELD_MANAGER = "routekeeper"
PAGE_SIZE = 500
_TIMEOUT = (10, 60)
# Only requests that were never sent, or that the server asked us to send later, are repeated.
_RETRIES = requests.adapters.Retry(
    total=4, connect=1, read=False, other=0, status_forcelist=[429], backoff_factor=0.2, raise_on_status=False
)


class ApiError(RoutekeeperError):
    """The API server answered, and refused. `status` is 403 without the right, 409 for a conflict."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Cluster:
    def __init__(self, path: str | None = None, context: str | None = None) -> None:
        self._private = tempfile.TemporaryDirectory(prefix="routekeeper-")
        config = kubeconfig.load(path, context, Path(self._private.name))
        self.namespace: str = config.namespace.strip()
        """The context's namespace."""
        server = config.cluster["server"].rstrip("/")
        self.server: str = server if "://" in server else f"https://{server}"
        self._proxies = (
            dict.fromkeys(("http", "https"), url) if (url := config.cluster.get("proxy-url")) else {}
        )
        adapter = pykube.http.KubernetesHTTPAdapter(config, max_retries=_RETRIES)
        self._session: requests.Session = pykube.HTTPClient(config, http_adapter=adapter).session
        self._session.auth = lambda request: request  # Or ~/.netrc would displace the kubeconfig's user.
        self._session.headers.update({"User-Agent": "routekeeper", **_impersonation(config.user)})
        warnings.filterwarnings("ignore", "Unverified HTTPS request")  # The kubeconfig asked for it.

    def list(self, kind: Kind, namespace: str | None = None) -> Iterator[Json]:
        """Page by page, in one namespace or in all. Items get the kind that the server leaves out."""
        query: Json = {"limit": PAGE_SIZE}
        while True:
            page = self._request("GET", _path(kind, namespace), params=query)
            for item in loose.mappings(page.get("items")):
                yield {"apiVersion": kind.api_version, "kind": kind.name, **item}
            query["continue"] = loose.dig(page, "metadata").get("continue")
            if not query["continue"]:
                return

    def may_list(self, kind: Kind) -> bool:
        """In every namespace."""
        try:
            self._request("GET", _path(kind, None), params={"limit": 1})
        except ApiError as error:
            return error.status != 403
        return True

    def get(self, kind: Kind, namespace: str | None, name: str) -> Json | None:
        try:
            return self._request("GET", _path(kind, namespace, name))
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def create(self, kind: Kind, namespace: str | None, body: Json) -> Json:
        return self._write("POST", _path(kind, namespace), body, "application/json")

    def patch(self, kind: Kind, namespace: str | None, name: str, patch: Any, subresource: str = "") -> Json:
        """A list is sent as a JSON patch, and a mapping as a merge patch."""
        path = _path(kind, namespace, name) + (f"/{subresource}" if subresource else "")
        flavour = "merge" if isinstance(patch, dict) else "json"
        return self._write("PATCH", path, patch, f"application/{flavour}-patch+json")

    def delete(self, kind: Kind, namespace: str | None, name: str, preconditions: Json) -> None:
        """`preconditions` holds the `uid`, the `resourceVersion` or both."""
        self._request("DELETE", _path(kind, namespace, name), json={"preconditions": preconditions})

    def _write(self, method: str, path: str, body: Any, content_type: str) -> Json:
        query, headers = {"fieldManager": FIELD_MANAGER}, {"Content-Type": content_type}
        return self._request(method, path, params=query, headers=headers, data=orjson.dumps(body))

    def _request(self, method: str, path: str, **options: Any) -> Json:
        try:
            response = self._session.request(
                method, self.server + path, timeout=_TIMEOUT, proxies=dict(self._proxies), **options
            )
        except (OSError, ImportError, KeyError, ValueError) as error:
            raise RoutekeeperError(f"cannot reach the cluster at {self.server}: {_cause(error)}") from None
        try:
            body = loose.mapping(orjson.loads(response.content))
        except orjson.JSONDecodeError:
            body = {}
        if response.status_code == 401:
            raise RoutekeeperError(f"the cluster at {self.server} rejects the credentials: log in again")
        if not response.ok:
            said = (
                loose.text(body.get("message"))
                or f"{method} {path}: {response.status_code} {response.reason}"
            )
            raise ApiError(response.status_code, " ".join(said.split()))
        if not body:
            raise RoutekeeperError(f"{self.server} does not answer as a Kubernetes API server does")
        return body


def _path(kind: Kind, namespace: str | None, name: str | None = None) -> str:
    return kind.path(namespace and quote(namespace, safe=""), name and quote(name, safe=""))


def _impersonation(user: Json) -> dict[str, str]:
    """Ignoring these fields would act with other rights than kubectl does."""
    groups = loose.texts(user.get("as-groups"))
    if len(groups) > 1 or user.get("as-user-extra"):
        raise RoutekeeperError("kubeconfig: as-user-extra and several as-groups are not supported")
    headers = {"User": user.get("as"), "Uid": user.get("as-uid"), "Group": next(iter(groups), None)}
    return {f"Impersonate-{name}": str(value) for name, value in headers.items() if value}


def _cause(error: BaseException) -> str:
    """requests wraps the one useful message in three layers of its own."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if "header value" in str(error):  # The message would quote the token.
        return "the token holds a character that cannot be sent"
    said = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return re.sub(r"\[SSL.*?\] | \(_ssl\.c:\d+\)", "", " ".join(said.split()))
