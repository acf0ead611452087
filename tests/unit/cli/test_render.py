import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

EXAMPLE = (Path(__file__).parents[3] / "examples" / "shop.yaml").read_text()


def render(text, *flags):
    command = [sys.executable, "-m", "routekeeper", "render", "-f", "-", *flags]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def test_it_prints_the_children_as_yaml_or_json():
    flags = ("--controller", "haproxy-ingress", "-n", "shop")
    result = render(EXAMPLE, *flags)
    children = list(yaml.safe_load_all(result.stdout))
    assert (result.returncode, result.stderr) == (0, "")
    assert [(each["kind"], each["metadata"]["namespace"]) for each in children] == [
        (kind, "shop") for kind in ("Ingress", "Secret", "Service", "Ingress")
    ]
    assert json.loads(render(EXAMPLE, *flags, "-o", "json").stdout)["items"] == children


@pytest.mark.parametrize(
    ("old", "new", "code", "words"),
    [
        (
            "url:",
            "ulr:",
            2,
            ":11: ExternalRoute/default/shop: InvalidSpec: spec.rules[0].external.ulr: unknown field",
        ),
        ("traefik", "haproxy", 2, "--controller haproxy=DIALECT"),
        ("api.example.net", "localhost", 1, "UpstreamDenied: rule /: localhost is a loopback name"),
        ("ExternalRoute", "Other", 2, "holds no ExternalRoute"),
    ],
)
def test_a_problem_is_one_line_with_its_place(old, new, code, words):
    result = render(EXAMPLE.replace(old, new))
    (line,) = result.stderr.splitlines()
    assert result.returncode == code
    assert words in line


def test_the_gateway_example_renders_and_says_that_it_has_no_addresses(cli):
    result = cli("render", "-f", Path(__file__).parents[3] / "examples" / "gateway.yaml")
    kinds = [each["kind"] for each in yaml.safe_load_all(result.out)]
    assert kinds == ["HTTPRoute"] * 2 + ["BackendTLSPolicy", "EndpointSlice", "Service"] + ["HTTPRoute"] * 2
    assert result.code == 0
    assert "api.example.net" in result.err
