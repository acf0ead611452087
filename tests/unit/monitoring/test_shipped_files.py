import json
import re
from pathlib import Path

import yaml

from routekeeper.monitoring import alerts
from routekeeper.monitoring.dashboard import dashboard

ROOT = Path(__file__).parents[3]
SHIPPED = ROOT / "deploy/monitoring"


def test_the_shipped_files_are_current():
    stale = "run make generate"
    assert yaml.safe_load((SHIPPED / "rules.yaml").read_text()) == alerts.rule_file(), stale
    assert yaml.safe_load((SHIPPED / "prometheus-rule.yaml").read_text()) == alerts.prometheus_rule(), stale
    assert json.loads((SHIPPED / "dashboard.json").read_text()) == dashboard(), stale


def test_each_alert_has_a_runbook_section_and_a_row_in_the_manual():
    sections = re.findall(r"(?m)^## (\w+)$", (ROOT / alerts.RUNBOOK).read_text())
    assert sections == [alert.name for alert in alerts.ALERTS]
    manual = (ROOT / "docs/runbook.md").read_text()
    for alert in alerts.ALERTS:
        assert f"(#{alert.name.lower()}) | {alert.severity} | {alert.hold} |" in manual
