"""The lab's address plan. Every address lies within its network namespaces."""

import ipaddress
from collections.abc import Iterator

API_SERVER = "10.200.0.1"
DNS = "10.200.0.53"
CONTROLLERS = "10.200.1.0/24"
PODS = "10.244.0.0/16"
RUNNING_PODS = "10.245.0.0/16"  # Each in a network namespace of its own, which only the lab reaches.
RUNNING_PODS_V6 = "fd00:245::/96"  # Each ends in the Pod's IPv4 address.
SERVICES = "10.96.0.0/16"  # Allocated, never routed: there is no kube-proxy.
UPSTREAMS = "198.18.0.0/16"
UPSTREAMS_V6 = "fd00:18::/64"

LOCAL_RANGES = ("10.200.0.1/16", "10.244.0.1/16", "198.18.0.1/16")


def pool(network: str) -> Iterator[str]:
    hosts = iter(ipaddress.ip_network(network).hosts())
    next(hosts)
    return (str(host) for host in hosts)
