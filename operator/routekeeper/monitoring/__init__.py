"""Alert rules and a dashboard for the operator's metrics. deploy/monitoring/ is generated from here."""
