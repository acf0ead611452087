"""The loader of credentials does what kubectl does, also where the official client alone would not."""

import base64
import json
import os
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import pytest
import trustme
import yaml

from routekeeper.kube import credentials
from routekeeper.kube.errors import AccessError

SERVER = "https://127.0.0.1:6443"


def config(user, name="a", **cluster):
    return {
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": name}}],
        "clusters": [{"name": name, "cluster": {"server": SERVER} | cluster}],
        "users": [{"name": name, "user": user}],
    }


@pytest.fixture
def write(tmp_path):
    def write(content, name="config", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content), encoding)
        return str(path)

    return write


def authorization(path):
    return dict(credentials.load(path).headers)["Authorization"]


def test_the_first_file_to_name_a_context_wins_and_empty_files_are_passed_over(write, monkeypatch):
    files = [write("", "empty"), write(config({"token": "1"}), "a"), write(config({"token": "2"}, "b"), "b")]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(files))
    assert credentials.load().namespace == "a"
    assert credentials.load(context="b").headers == (("Authorization", "Bearer 2"),)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_written_on_windows_is_read(write, encoding):
    assert authorization(write(config({"token": "t"}), encoding=encoding)) == "Bearer t"


def test_a_path_is_relative_to_the_file_that_names_it(write, tmp_path):
    whole = config(
        {"client-certificate": "me.pem", "client-key": "me.pem", "token": "", "tokenFile": "token"}
    )
    users = write({"users": whole.pop("users")}, "users/config")
    write("t\n", "users/token")
    trustme.CA().issue_cert("me").private_key_and_cert_chain_pem.write_to_path(tmp_path / "users/me.pem")
    assert authorization(os.pathsep.join([write(whole), users])) == "Bearer t"


def test_a_server_without_a_scheme_is_reached_over_tls(write):
    assert credentials.load(write(config({}, server="127.0.0.1:6443/"))).server == SERVER


def test_every_field_of_impersonation_is_sent(write):
    user = {"as": "ann", "as-uid": "7", "as-groups": ["x", "y"], "as-user-extra": {"a.io/b": ["1", "2"]}}
    assert [f"{name}: {value}" for name, value in credentials.load(write(config(user))).headers] == [
        "Impersonate-User: ann",
        "Impersonate-Uid: 7",
        "Impersonate-Group: x",
        "Impersonate-Group: y",
        "Impersonate-Extra-a.io%2Fb: 1",
        "Impersonate-Extra-a.io%2Fb: 2",
    ]


@pytest.mark.parametrize(
    ("cluster", "proxy"),
    [
        ({"server": "https://api.test"}, "http://proxy.test:3128"),
        ({"server": "https://api.test", "proxy-url": "http://own.test"}, "http://own.test"),
        ({"server": "https://10.1.2.3"}, None),
        ({}, None),
    ],
)
def test_the_proxy_is_the_clusters_or_the_environments(write, monkeypatch, cluster, proxy):
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    monkeypatch.setenv("no_proxy", "10.0.0.0/8")
    assert credentials.load(write(config({}, **cluster))).proxy == proxy


def shell(script):
    return {
        "exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]}
    }


EMPTY_ANSWER = json.dumps({"apiVersion": "client.authentication.k8s.io/v1", "kind": "Any", "status": {}})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("users:\n- user: {token: s3cret\n", "line 3 is not YAML"),
        ({"users": []}, "no current context"),
        (config({}) | {"users": []}, "no user named 'a'"),
        (config({}) | {"current-context": "b"}, "name b"),
        (config({}) | {"clusters": [{}]}, "name"),
        (config({}, server=""), "server"),
        (config({"token": "s3cret\nx"}), "the token holds a character"),
        (config({"tokenFile": "absent"}), "No such file"),
        (config({"client-key-data": "czNjcmV0"}), "must be given together"),
        (config(shell("echo Log in first. >&2; exit 3")), "'sh' failed: process returned 3. Log in first."),
        (config(shell("echo s3cret")), "'sh' failed"),
        (config(shell(f"echo '{EMPTY_ANSWER}'")), "no token and no certificate"),
    ],
)
def test_a_bad_kubeconfig_is_one_line_that_shows_no_secret(write, content, cause):
    with pytest.raises(AccessError) as raised:
        credentials.load(write(content))
    (line,) = str(raised.value).splitlines()
    assert cause in line
    assert "s3cret" not in line


def test_a_ca_is_not_held_to_the_strict_profile_that_older_clusters_fail(write):
    assert not credentials.load(write(config({}))).tls.verify_flags & ssl.VERIFY_X509_STRICT


def id_token(expires_in):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": int(time.time()) + expires_in}).encode())
    return f"e30.{claims.decode().rstrip('=')}.c2ln"


class Issuer(BaseHTTPRequestHandler):
    """An OIDC provider whose refresh tokens can be used once."""

    def do_GET(self):
        self.answer(200, {"token_endpoint": f"{self.server.url}/token"})

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if form["refresh_token"] != f"refresh-{self.server.refreshes}":
            return self.answer(400, {"error": "invalid_grant"})
        self.server.refreshes += 1
        return self.answer(
            200, {"id_token": id_token(3600), "refresh_token": f"refresh-{self.server.refreshes}"}
        )

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", len(json.dumps(body)))
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def issuer(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    ca, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ca.issue_cert("127.0.0.1").configure_cert(tls)
    with HTTPServer(("127.0.0.1", 0), Issuer) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url, server.refreshes = f"https://127.0.0.1:{server.server_port}", 0
        server.settings = {
            "idp-issuer-url": server.url,
            "idp-certificate-authority-data": base64.b64encode(ca.cert_pem.bytes()).decode(),
            "client-id": "kubectl",
            "refresh-token": "refresh-0",
        }
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def oidc(settings):
    return config({"auth-provider": {"name": "oidc", "config": settings}})


@pytest.mark.parametrize(
    "more", [{}, {"id-token": id_token(-60), "client-secret": "s"}], ids=["new", "expired"]
)
def test_a_refreshed_oidc_token_is_saved_and_nothing_else_changes(write, tmp_path, issuer, more):
    path = write(oidc(issuer.settings | more))
    token = authorization(path).removeprefix("Bearer ")
    saved = oidc(issuer.settings | more | {"id-token": token, "refresh-token": "refresh-1"})
    assert yaml.safe_load((tmp_path / "config").read_text()) == saved
    assert (authorization(path), issuer.refreshes) == (f"Bearer {token}", 1)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"refresh-token": "spent"}, "400"),
        ({"idp-certificate-authority-data": ""}, "certificate verify failed"),
    ],
)
def test_a_refused_refresh_or_an_untrusted_issuer_is_an_error(write, issuer, more, cause):
    with pytest.raises(AccessError, match=f"cannot refresh the OIDC token .*{cause}"):
        credentials.load(write(oidc(issuer.settings | more)))
    assert issuer.refreshes == 0
