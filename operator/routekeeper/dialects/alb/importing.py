"""Importing from the AWS Load Balancer Controller."""

from routekeeper.dialects.importing import Importer, Level
from routekeeper.dialects.vocabulary import words


class ALBImporter(Importer):
    translated = words("ssl-redirect use-regex-path-match")
    upstream_names = words("backend-protocol backend-protocol-version")
    guards = words("inbound-cidrs security-groups security-group-prefix-lists web-acl-id conditions")
    vital = words("scheme group.name certificate-arn listen-ports target-type transforms")

    def turns_tls_on(self) -> bool:
        return bool(self.get("certificate-arn")) or "HTTPS" in self.get("listen-ports")

    def loss(self, name: str, value: str) -> Level:
        return super().loss(self.reader.vocabulary.listed_as(name), value)


IMPORTER = ALBImporter
