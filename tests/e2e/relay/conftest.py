from types import SimpleNamespace

import pytest

from tests.e2e import routes

PLANES = ("traefik", "nginx", "gateway")


@pytest.fixture(scope="module")
def kubelet(lab):
    with lab.kubelet() as kubelet:
        yield kubelet
        print(kubelet.logs()[-6000:])


@pytest.fixture(scope="module")
def sites(lab, module_namespace, kubelet):
    """The same routes on all three data planes at once, each on a host of its own."""

    def site(name):
        place = {"parentRefs": routes.ON_GATEWAY} if name == "gateway" else {"ingressClassName": name}
        return SimpleNamespace(name=name, plane=getattr(lab, name), place=place)

    return [site(name) for name in PLANES]
