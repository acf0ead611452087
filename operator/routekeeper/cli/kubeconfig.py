"""Finds the cluster and the credentials that kubectl would use, and hands them to pykube.

pykube alone reads one file, knows no `v1` exec plugin, runs a plugin for every request, and leaves inline
keys in the shared temporary folder. So it is given a context in which all of that has been settled.
"""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import pykube
import yaml

from routekeeper.cluster import loose
from routekeeper.cluster.views import Json
from routekeeper.errors import RoutekeeperError

_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_PEM_FIELDS = ("certificate-authority", "client-certificate", "client-key")
_EXEC_EXTENSION = "client.authentication.k8s.io/exec"


def load(path: str | None, context: str | None, private: Path) -> Any:
    """A `pykube.KubeConfig`. Inline certificates and keys are written to the folder `private`."""
    files = _files(path)
    if files:
        chosen, cluster, user = _choose(files, context)
    elif "KUBERNETES_SERVICE_HOST" in os.environ and (_SERVICE_ACCOUNT / "token").exists() and not context:
        return pykube.KubeConfig.from_service_account(str(_SERVICE_ACCOUNT))
    else:
        where = os.environ.get("KUBECONFIG") or "~/.kube/config"
        raise RoutekeeperError(f"no kubeconfig at {where}: pass --kubeconfig, or read files with -f")
    try:
        if user.get("tokenFile") and not user.get("token"):
            user["token"] = Path(user["tokenFile"]).read_text().strip()
        if (plugin := user.pop("exec", None)) and not user.get("token"):
            user |= _run_plugin(loose.mapping(plugin), cluster)
        for section in (cluster, user):
            _settle_files(section, private)
    except OSError as error:
        raise RoutekeeperError(f"kubeconfig: cannot read {error.filename}: {error.strerror}") from None
    if ("client-certificate" in user) != ("client-key" in user):
        raise RoutekeeperError("kubeconfig: a client certificate and its key must be given together")
    namespace = loose.text(chosen.get("namespace")) or "default"
    return pykube.KubeConfig(
        {
            "clusters": [{"name": "own", "cluster": cluster}],
            "users": [{"name": "own", "user": user}],
            "contexts": [
                {"name": "own", "context": {"cluster": "own", "user": "own", "namespace": namespace}}
            ],
            "current-context": "own",
        }
    )


def _files(path: str | None) -> list[Path]:
    if path:
        return [Path(path).expanduser()]
    names = (os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
    return [file for name in names if name and (file := Path(name).expanduser()).exists()]


def _read(file: Path) -> Json:
    try:
        return loose.mapping(yaml.safe_load(file.read_bytes()))
    except OSError as error:
        raise RoutekeeperError(f"cannot read the kubeconfig {file}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError) as error:
        # The parser's own message quotes the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        raise RoutekeeperError(f"{file}:{mark.line + 1 if mark else 1}: the kubeconfig is not YAML") from None


def _choose(files: list[Path], name: str | None) -> tuple[Json, Json, Json]:
    """The context, its cluster and its user. Of several files, the first to define a name wins."""
    entries: dict[str, dict[str, Json]] = {"context": {}, "cluster": {}, "user": {}}
    for file in files:
        config = _read(file)
        name = name or loose.scalar_text(config.get("current-context"))
        for part, named in entries.items():
            for entry in loose.mappings(config.get(f"{part}s")):
                own = _anchored(loose.dig(entry, part), file.absolute().parent)
                named.setdefault(loose.scalar_text(entry.get("name")), own)
    where = os.pathsep.join(map(str, files))
    if not name:
        raise RoutekeeperError(f"{where} has no current context: pass --context, or read files with -f")

    def find(part: str, wanted: Any) -> Json:
        if (found := entries[part].get(loose.scalar_text(wanted))) is None:
            raise RoutekeeperError(f"{where} has no {part} named {wanted!r}")
        return found

    context = find("context", name)
    cluster = find("cluster", context.get("cluster"))
    if not loose.text(cluster.get("server")):
        raise RoutekeeperError(f"{where}: the cluster of context {name!r} has no server")
    return context, cluster, find("user", context["user"]) if context.get("user") else {}


def _anchored(section: Json, folder: Path) -> Json:
    """Paths are relative to the file that names them."""
    section = {key: value for key, value in section.items() if value not in (None, "")}
    for field in (*_PEM_FIELDS, "tokenFile"):
        if field in section:
            section[field] = str(folder / str(section[field]))
    if "/" in (command := loose.text(loose.dig(section, "exec").get("command"))):
        section["exec"] = section["exec"] | {"command": str(folder / command)}
    return section


def _settle_files(section: Json, private: Path) -> None:
    for field in _PEM_FIELDS:
        if inline := section.pop(f"{field}-data", None):
            try:
                (private / field).write_bytes(base64.b64decode(str(inline)))
            except ValueError:
                raise RoutekeeperError(f"kubeconfig: {field}-data is not base64") from None
            section[field] = str(private / field)
        elif field in section:
            Path(section[field]).open("rb").close()


def _run_plugin(plugin: Json, cluster: Json) -> Json:
    """The user's fields that an exec plugin, such as `aws eks get-token`, stands for."""
    command = loose.text(plugin.get("command"))
    interactive = plugin.get("interactiveMode") != "Never" and bool(sys.stdin and sys.stdin.isatty())
    spec: Json = {"interactive": interactive}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = _cluster_info(cluster)
    request = {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec}
    own = {
        str(each.get("name")): loose.scalar_text(each.get("value"))
        for each in loose.mappings(plugin.get("env"))
    }
    try:
        done = subprocess.run(
            [command, *map(loose.scalar_text, loose.items(plugin.get("args")))],
            env={**os.environ, **own, "KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,  # Its standard error is the user's: it may print a log-in address.
        )
    except OSError as error:
        hint = " ".join(loose.text(plugin.get("installHint")).split())
        message = f"cannot run the credential plugin {command!r}: {error.strerror}. {hint}"
        raise RoutekeeperError(message.strip()) from None
    if done.returncode:
        raise RoutekeeperError(f"the credential plugin {command!r} failed with exit code {done.returncode}")
    try:
        status = loose.dig(json.loads(done.stdout), "status")
    except ValueError:
        status = {}
    user = {"token": token} if (token := loose.text(status.get("token"))) else {}
    for field, name in (("client-certificate", "clientCertificateData"), ("client-key", "clientKeyData")):
        if pem := loose.text(status.get(name)):
            user[f"{field}-data"] = base64.b64encode(pem.encode()).decode()
    if not user:
        raise RoutekeeperError(f"the credential plugin {command!r} printed no token and no certificate")
    return user


def _cluster_info(cluster: Json) -> Json:
    shared = (
        "server",
        "tls-server-name",
        "insecure-skip-tls-verify",
        "certificate-authority-data",
        "proxy-url",
    )
    info = {key: cluster[key] for key in shared if key in cluster}
    if file := cluster.get("certificate-authority"):
        info.setdefault("certificate-authority-data", base64.b64encode(Path(file).read_bytes()).decode())
    for extension in loose.mappings(cluster.get("extensions")):
        if extension.get("name") == _EXEC_EXTENSION:
            info["config"] = extension.get("extension")
    return info
