"""The relay: a stock proxy of a rule's own, for what the controller cannot express.

The controller sees an ordinary `service` rule. `choice` decides whether a rule is relayed, `caddy` writes the
proxy's configuration, `workload` the objects that run it, and `rollout` says how far they have come.
"""
