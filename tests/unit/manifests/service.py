from routekeeper.manifests.reading import read_bytes

SERVICE = """\
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  ports:
    - name: http
      port: 80
"""
BODY = {
    "apiVersion": "v1",
    "kind": "Service",
    "metadata": {"name": "web"},
    "spec": {"ports": [{"name": "http", "port": 80}]},
}
PORT = ("spec", "ports", 0, "port")


def parse(text, name="a.yaml"):
    return read_bytes(text if isinstance(text, bytes) else text.encode(), name)


def bodies(found):
    return [document.body for document in found.documents]
