"""The guards of Kong. Its logins and address lists are all plugins."""

from routekeeper.dialects.contract.guards import GuardRules, Sort


class KongGuards(GuardRules):
    # The last three narrow the requests that a route takes, and a header can be a shared secret.
    sorts = dict.fromkeys(("plugins", "override", "methods", "snis", "headers"), Sort.UNREAD)


GUARDS = KongGuards()
