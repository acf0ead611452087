"""Every key that `spec.annotations` may hold does something, and only to its own route."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from conformance.suite.conftest import LAUNCHER
from conformance.suite.sites import Site
from routekeeper.dialects import registry
from routekeeper.dialects.contract import writing

ALLOWED = writing.writer_for(registry.named(LAUNCHER.dialect)).allowed_annotations


def name_of(start, key):
    return f"{start}-{key}".replace(".", "-")


@pytest.fixture(scope="module")
def site(lab, controller, operator, module_namespace):
    """For each key, the route `with-KEY` and the route `without-KEY`."""
    site, partner = Site(controller, module_namespace), lab.upstream(tls=False)
    lab.apply(lab.ca.tls_secret("site", f"*.{site.host}"), module_namespace)
    routes = {}
    for key, effect in LAUNCHER.effects.items():
        routes |= {
            name_of("with", key): {**effect.beside, key: effect.value},
            name_of("without", key): effect.beside,
        }
    for name, keys in routes.items():
        annotations = {LAUNCHER.prefix + key: value for key, value in keys.items()}
        spec = {"hosts": [f"{name}.{site.host}"], "tls": {"secretName": "site"}, "annotations": annotations}
        rule = {"external": {"url": partner.url}, "healthCheck": {"enabled": False}}
        site.apply(rule, name=name, **spec)
    for name in routes:
        site.verdict(name)
    controller.settle()
    return site


def shows(site, name, effect):
    def send(path):
        options = {"scheme": effect.scheme, "method": effect.method, "body": effect.body}
        return site.plane.get(
            f"{name}.{site.host}",
            path,
            headers={"Origin": "https://app.example.org", "Access-Control-Request-Method": "GET"},
            **options,
        )

    with ThreadPoolExecutor(effect.requests) as pool:
        responses = list(pool.map(send, ["/?delay=0.5" if effect.requests > 1 else "/"] * effect.requests))
    if effect.pause:
        time.sleep(effect.pause)
        responses = [send("/")]
    response = max(responses, key=lambda each: each.status)
    name, text = effect.header or ("", "")
    return response.status == effect.status and text in response.headers.get(name, "absent")


def test_every_allowed_annotation_has_its_effect(site):
    assert {LAUNCHER.prefix + key for key in (*LAUNCHER.effects, *LAUNCHER.unseen_keys)} == ALLOWED
    seen = {
        key: (shows(site, name_of("with", key), effect), shows(site, name_of("without", key), effect))
        for key, effect in LAUNCHER.effects.items()
    }
    assert {key: each for key, each in seen.items() if each != (True, False)} == {}
