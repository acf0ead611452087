"""The API client as the operator uses it: its requests are counted, and it writes only while it leads."""

from routekeeper.cluster.views import Json
from routekeeper.kube.async_client import AsyncClient
from routekeeper.kube.errors import ApiError
from routekeeper.runtime.config import Config
from routekeeper.runtime.leader.leadership import Leadership, NotLeadingError
from routekeeper.runtime.telemetry.metrics import Metrics


class Client(AsyncClient):
    def __init__(self, config: Config, metrics: Metrics) -> None:
        super().__init__(
            config.kubeconfig, config.context, lambda *labels: metrics.api_requests.labels(*labels).inc()
        )
        self.leadership = Leadership()

    async def write(
        self, method: str, path: str, body: object, content_type: str = "application/json"
    ) -> Json:
        try:
            async with self.leadership.writing():
                return await self.request(method, path, body, content_type)
        except NotLeadingError:
            raise ApiError(0, "this replica does not hold the Lease") from None
