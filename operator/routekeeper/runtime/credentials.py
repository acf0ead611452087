"""Who the operator is to the API server, kept current as tokens rotate."""

import asyncio
import logging
import os
import time
from pathlib import Path

import aiohttp
from kubernetes.aio import config as kube_config
from kubernetes.aio.client import Configuration
from kubernetes.aio.client.rest import RESTClientObject
from kubernetes.aio.config.incluster_config import SERVICE_TOKEN_FILENAME

from routekeeper.errors import RoutekeeperError

log = logging.getLogger(__name__)

_RELOAD_EVERY = 300.0
_RELOAD_AT_MOST_EVERY = 1.0


class Credentials:
    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        self._path = kubeconfig or os.environ.get("KUBECONFIG")
        self._context = context
        self._in_cluster = not self._path and not context and "KUBERNETES_SERVICE_HOST" in os.environ
        self._lock = asyncio.Lock()
        self._loaded_at = 0.0
        self._authorization: str | None = None

    async def load(self) -> None:
        settings = await self._read()
        self.server: str = settings.host.rstrip("/")
        self.proxy: str | None = settings.proxy
        self._server_name: str | None = settings.tls_server_name
        try:
            self.ssl_context = RESTClientObject(settings).ssl_context
        except OSError as error:
            raise RoutekeeperError(f"cannot load the certificates in {self._source}: {error}") from None

    def home_namespace(self) -> str:
        """The Pod's own, or the one that the kubeconfig's context names."""
        if self._in_cluster:
            return Path(SERVICE_TOKEN_FILENAME).with_name("namespace").read_text().strip()
        contexts, current = kube_config.list_kube_config_contexts(self._path)
        chosen = next((each for each in contexts if each["name"] == self._context), current)
        return str(chosen["context"].get("namespace") or "default")

    async def authenticate(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """A client middleware."""
        if time.monotonic() - self._loaded_at > _RELOAD_EVERY:
            await self._reload()
        if self._server_name:
            request.server_hostname = self._server_name
        if sent := self._authorization:
            request.headers["Authorization"] = sent
        response = await send(request)
        if response.status == 401:
            await self._reload()
            if self._authorization and self._authorization != sent:
                response.release()
                request.headers["Authorization"] = self._authorization
                return await send(request)
        return response

    @property
    def _source(self) -> str:
        return (
            "the Pod's service account"
            if self._in_cluster
            else f"kubeconfig {self._path or '~/.kube/config'}"
        )

    async def _reload(self) -> None:
        async with self._lock:
            if time.monotonic() - self._loaded_at < _RELOAD_AT_MOST_EVERY:
                return
            try:
                settings = await self._read()
                if settings.cert_file:
                    self.ssl_context.load_cert_chain(settings.cert_file, settings.key_file)
            except (RoutekeeperError, OSError) as error:
                log.warning("keeping the old credentials: %s", error)

    async def _read(self) -> Configuration:
        self._loaded_at = time.monotonic()
        settings = Configuration()
        paths = (self._path or "~/.kube/config").split(os.pathsep)
        if not self._in_cluster and not any(map(_is_file, paths)):
            raise RoutekeeperError(f"{self._source} does not exist: pass --kubeconfig, or run in a Pod")
        try:
            if self._in_cluster:
                kube_config.load_incluster_config(settings, try_refresh_token=False)
            else:
                await kube_config.load_kube_config(self._path, self._context, settings, persist_config=False)
        except Exception as error:  # The loader lets YAML, type and key errors through.
            raise RoutekeeperError(f"cannot load {self._source}: {' '.join(str(error).split())}") from None
        token = await settings.get_api_key_with_prefix("BearerToken", "authorization")
        self._authorization = token.strip() if token else None
        return settings


def _is_file(path: str) -> bool:
    return Path(path).expanduser().is_file()
