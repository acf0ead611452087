"""The floor: lists the routes and makes three writes for each, with no watch, cache, DNS or judgement."""

import asyncio
import os
from pathlib import Path

from benchmarks import api
from benchmarks.template import LISTED, Template


async def main() -> None:
    template = Template()
    async with api.Api(Path(os.environ["KUBECONFIG"])) as client:

        async def serve(route: api.Json) -> None:
            metadata = route["metadata"]
            service, ingress, status = template.fill(metadata["name"], metadata["namespace"], metadata["uid"])
            await client.create(service)
            await client.create(ingress)
            await client.send("PATCH", f"{api.path_of(route)}/status", {"status": status})

        routes = (await client.send("GET", api.ROUTES))["items"]
        print(LISTED, flush=True)
        await api.for_each(routes, serve)
    await asyncio.sleep(60)  # Stays to be measured.


if __name__ == "__main__":
    asyncio.run(main())
