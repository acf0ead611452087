"""The objects that run one rule's relay."""

import json
from collections.abc import Sequence

from routekeeper.cluster import kinds, selectors
from routekeeper.cluster.views import Json, Key
from routekeeper.dialects.contract import relaying, route_spec, writing
from routekeeper.dialects.contract.route_spec import DataRef, Member, Upstream
from routekeeper.dialects.contract.writing import RefusalError, Site
from routekeeper.dialects.shared import names, objects
from routekeeper.planning.relay import caddy, settings
from routekeeper.planning.relay.settings import RelaySettings

CONFIG_ANNOTATION = f"{kinds.GROUP}/relay-config"
"""On the Pods, which read it as a file. So a change of configuration is an ordinary rolling update."""
_CONFIG_FILE = "/etc/relay/config/caddy.json"
_LONGEST_CONFIG = 240_000
"""An object's annotations may hold 256 KiB in all."""
# The kubelet swaps this link when a Secret changes. Caddy reads certificates only when it loads its configuration.
_RELOADER = f"""\
trap exit TERM
loaded=$(readlink /etc/relay/files/..data)
while sleep 2; do
  mounted=$(readlink /etc/relay/files/..data)
  [ "$mounted" = "$loaded" ] || {{ caddy reload --force --config {_CONFIG_FILE} && loaded=$mounted; }}
done
"""


def manifests(
    rule: route_spec.Rule, site: Site, hop: relaying.RelayHop, options: RelaySettings
) -> list[Json]:
    """In the order for writing. Raises RefusalError."""
    name, bundles = settings.name_for(rule), _inline_bundles(rule, site)
    targets = [_target(member, site, bundles) for member in rule.members]
    files = list(dict.fromkeys([*rule.data_refs, *bundles.values()]))
    config = json.dumps(
        caddy.config(site.route, rule, targets, files, serves_tls=hop.needs_tls), sort_keys=True
    )
    if len(config) > _LONGEST_CONFIG:
        raise writing.unsupported(
            "this rule has too many backends and long headers for a relay: shorten the headers"
        )
    has_certificates = any(
        each.tls and (each.tls.ca_source or each.tls.client_certificate) for each in rule.upstreams
    )
    pod = _pod(name, site, files, options.image, reloads=has_certificates, serves_tls=hop.needs_tls)
    labels = {settings.LABEL: name}
    deployment = {
        "replicas": 2,
        "revisionHistoryLimit": 1,
        "progressDeadlineSeconds": 120,
        "selector": {"matchLabels": labels},
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 0, "maxSurge": "100%"}},
        "template": {"metadata": {"labels": labels, "annotations": {CONFIG_ANNOTATION: config}}, "spec": pod},
    }
    port = {"name": relaying.PORT_NAME, "protocol": "TCP", "port": relaying.PORT, "targetPort": relaying.PORT}
    port |= {"appProtocol": hop.app_protocol} if hop.app_protocol else {}
    service = {"type": "ClusterIP", "selector": labels, "ports": [port]}
    return [
        *(
            objects.manifest(kinds.CONFIG_MAP, ref.name, immutable=True, data={ref.key: pem})
            for pem, ref in bundles.items()
        ),
        *([_network_policy(name, options.client_namespaces)] if options.client_namespaces else []),
        objects.manifest(kinds.SERVICE, name, hop.service_annotations, spec=service),
        objects.manifest(kinds.DEPLOYMENT, name, spec=deployment),
    ]


def _inline_bundles(rule: route_spec.Rule, site: Site) -> dict[str, DataRef]:
    route = site.route
    return {
        pem: DataRef(
            "ConfigMap", names.child_name(f"{route.name}-relay-ca", route.name, route.uid, pem), "ca.crt"
        )
        for each in rule.upstreams
        if each.tls and (pem := each.tls.ca_bundle)
    }


def _target(member: Member, site: Site, bundles: dict[str, DataRef]) -> caddy.Target:
    backend = member.backend
    if isinstance(backend, Upstream):
        host = f"[{backend.host}]" if backend.ip_version == 6 else backend.host + "." * backend.absolute
        ca_file = backend.tls and (backend.tls.ca_source or bundles.get(backend.tls.ca_bundle or ""))
        return caddy.Target(member, f"{host}:{backend.port}", backend.protocol != "HTTP1", ca_file or None)
    namespace = backend.namespace or site.route.namespace
    service = site.snapshot.service(namespace, backend.name)
    entry = service.port(backend.port) if service else None
    # A headless Service's name leads straight to its Pods.
    port = (entry.target if service and service.headless else entry.port) if entry else backend.port
    if isinstance(port, str):
        reason = "Unsupported" if entry else "ServicePortNotFound" if service else "ServiceNotFound"
        raise RefusalError(
            reason, f"the relay finds no number for port {port} of Service {backend.name}: give one"
        )
    if entry and (entry.app_protocol or entry.name or "").lower().startswith(("https", "kubernetes.io/wss")):
        raise writing.unsupported(f"the relay speaks no TLS to a Service: use a plain port of {backend.name}")
    speaks_http2 = bool(entry and entry.app_protocol in (relaying.H2C, "grpc"))
    return caddy.Target(member, f"{backend.name}.{namespace}.svc:{port}", speaks_http2, None)


def _pod(
    name: str, site: Site, files: Sequence[DataRef], image: str, *, reloads: bool, serves_tls: bool
) -> Json:
    own_config = {
        "path": "caddy.json",
        "fieldRef": {"fieldPath": f"metadata.annotations['{CONFIG_ANNOTATION}']"},
    }
    volumes: dict[str, Json] = {
        "/etc/relay/config": {"name": "config", "downwardAPI": {"items": [own_config]}},
        "/run/relay": {"name": "scratch", "emptyDir": {"sizeLimit": "16Mi"}},
    }
    if files:
        # One volume, so that a certificate and its key change in the same instant.
        volumes["/etc/relay/files"] = {"name": "files", "projected": {"sources": _sources(files)}}
    common: Json = {
        "image": image,
        "env": [
            {"name": each, "value": "/run/relay"} for each in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
        ],
        "volumeMounts": [{"name": volume["name"], "mountPath": path} for path, volume in volumes.items()],
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            # The image's binary carries this capability, and cannot be started where it is dropped.
            "capabilities": {"drop": ["ALL"], "add": ["NET_BIND_SERVICE"]},
        },
    }
    ready = {"path": relaying.READY_PATH, "port": relaying.PORT, "scheme": "HTTPS" if serves_tls else "HTTP"}
    proxy: Json = {
        "name": "relay",
        "command": ["caddy", "run", "--config", _CONFIG_FILE],
        "ports": [
            {"name": "relay", "containerPort": relaying.PORT},
            {"name": "checks", "containerPort": settings.PROBE_PORT},
        ],
        # A Pod that drains is unready after 4 s at most, well before it stops listening.
        "readinessProbe": {"httpGet": ready, "periodSeconds": 2, "failureThreshold": 2},
        "resources": {"requests": {"cpu": "10m", "memory": "32Mi"}, "limits": {"memory": "256Mi"}},
    }
    reloader: Json = {
        "name": "reloader",
        # The kubelet reads $$ as one dollar sign.
        "command": ["sh", "-c", _RELOADER.replace("$", "$$")],
        "resources": {"requests": {"cpu": "1m", "memory": "8Mi"}, "limits": {"memory": "64Mi"}},
    }
    spread = {"topologyKey": "kubernetes.io/hostname", "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
    return {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": 60,
        "securityContext": {
            "runAsNonRoot": True,
            "seccompProfile": {"type": "RuntimeDefault"},
            **_user(site),
        },
        "topologySpreadConstraints": [spread | {"labelSelector": {"matchLabels": {settings.LABEL: name}}}],
        "containers": [each | common for each in ([proxy, reloader] if reloads else [proxy])],
        "volumes": list(volumes.values()),
    }


def _sources(files: Sequence[DataRef]) -> list[Json]:
    return [
        {
            "secret" if kind == "Secret" else "configMap": {
                "name": name,
                "items": [{"key": key, "path": str(index)}],
            }
        }
        for index, (kind, name, key) in enumerate(files)
    ]


def _user(site: Site) -> Json:
    """The image's own user is root. A namespace with a range of users assigns one, and refuses any other."""
    namespace = site.snapshot.get(Key(kinds.NAMESPACE.name, "", site.route.namespace))
    is_assigned = namespace and any(key.endswith("/sa.scc.uid-range") for key in namespace.annotations)
    return {} if is_assigned else {"runAsUser": 65532, "runAsGroup": 65532}


def _network_policy(name: str, namespaces: Sequence[str]) -> Json:
    among = {"key": selectors.NAMESPACE_NAME, "operator": "In", "values": sorted(namespaces)}
    rules = [
        {
            "from": [{"namespaceSelector": {"matchExpressions": [among]}}],
            "ports": [{"protocol": "TCP", "port": relaying.PORT}],
        },
        # It gives away no more than whether a backend is up.
        {"ports": [{"protocol": "TCP", "port": settings.PROBE_PORT}]},
    ]
    spec = {
        "podSelector": {"matchLabels": {settings.LABEL: name}},
        "policyTypes": ["Ingress"],
        "ingress": rules,
    }
    return objects.manifest(kinds.NETWORK_POLICY, name, spec=spec)
