"""Random routes on every dialect: no path leaks, and no namespace harms another."""

import pytest

from tests.unit.planning.simulation import NAMED, PLACES, Simulation, requests_for, seeds


def leaks(cluster):
    """Each declared request that a wider external rule gets, unless the manual lists the case as a limit."""
    for key, planned in cluster.rules():
        own = planned.rule.plain_path
        for scheme, host, path in () if cluster.plans[key].route.passthrough else requests_for(planned.rule):
            covered = [each for each in NAMED if host in cluster.table.wildcards_over(each)]
            for asked in (host, *(each for each in covered if each not in planned.rule.hosts)):
                for other_key, other in cluster.answers(scheme, asked, path):
                    theirs = other.rule.plain_path
                    is_wider = own.is_under(theirs) or (
                        own == theirs and asked == host and host not in other.rule.hosts
                    )
                    is_leak = is_wider and other.upstream_services
                    if is_leak and not is_listed_limit(cluster, key, planned, other_key, host, asked):
                        yield f"{scheme}://{asked}{path} of {key} goes to {other.rule.path} of {other_key}"


def is_listed_limit(cluster, key, planned, other_key, host, asked):
    """The rows of "Where a path can still fall through" that these routes can meet."""
    own, other = cluster.plans[key], cluster.plans[other_key]
    has_children = any(host in child.marks.claim.hosts for child in planned.children if child.marks.claim)
    if key == other_key:
        return False
    if other.route.passthrough:
        return bool(planned.problems) or not own.route.tls or asked != host
    if other.writer.claims_whole_hosts and host in other.route.hosts:
        return not has_children
    return key.namespace != other_key.namespace and (asked != host or not has_children)


@pytest.mark.parametrize("place", PLACES)
def test_no_declared_path_reaches_another_rules_upstream(place):
    for seed in seeds(8):
        cluster = Simulation(place, seed, ["one", "two"])
        for index in range(cluster.random.randint(1, 4)):
            cluster.apply(cluster.random_route(cluster.random.choice(["one", "one", "two"]), f"r{index}"))
            if cluster.random.random() < 0.7:
                cluster.settle()
        cluster.settle()
        cluster.edit(cluster.random.choice(sorted(cluster.routes)))
        cluster.settle()
        assert not (found := list(leaks(cluster))), cluster.story("\n".join(found))
        cluster.writes.clear()
        cluster.restart()
        cluster.settle()
        assert not cluster.writes, cluster.story("a change was missed until the restart")


def served_by(cluster, key):
    """The requests that only this route answers, and that no longer path or narrower host could have."""
    return {
        (scheme, host, path, planned.rule.plain_path)
        for planned in cluster.plans[key].rules
        for scheme, host, path in requests_for(planned.rule)
        if not planned.problems and (planned.rule.exact or path.endswith("/other"))
        if scheme == "http" or cluster.plans[key].route.tls
        if cluster.answers(scheme, host, path) == [(key, planned)]
    }


def taken_from(cluster, key, before):
    """Of those requests, the ones that the route still declares and that another now answers."""
    declared = {(host, each.rule.plain_path) for each in cluster.plans[key].rules for host in each.rule.hosts}
    return {
        (scheme, host, path)
        for scheme, host, path, own in before
        for other_key, other in cluster.answers(scheme, host, path)
        if other_key != key
        and (host, own) in declared
        and host in other.hosts
        and other.rule.plain_path == own
    }


def hosts_served_for(cluster, key):
    entries = (child for each in cluster.plans[key].rules for child in each.entries)
    return {host for child in entries for host in child.marks.claim.hosts}


@pytest.mark.parametrize("place", PLACES)
def test_a_second_namespace_takes_breaks_and_rewrites_nothing(place):
    for seed in seeds(3):
        cluster = Simulation(place, seed, ["first", "second"])
        # The second namespace's route is the older one, which would give it the better claim.
        older = cluster.random_route("second", "old")
        older["spec"]["rules"] = [each | {"hosts": ["elsewhere.test"]} for each in older["spec"]["rules"]]
        second, first = cluster.apply(older), cluster.apply(cluster.random_route("first", "shop"))
        cluster.settle()
        for _ in range(8):
            before, hosts = served_by(cluster, first), hosts_served_for(cluster, second)
            cluster.writes.clear()
            cluster.edit(second)
            upset = cluster.random.choice([None, None, cluster.delete_children, cluster.edit])
            if upset:
                upset(first)
            if cluster.random.random() < 0.3:
                cluster.restart()
            cluster.settle()

            is_edited = upset == cluster.edit
            lost = taken_from(cluster, first, before) if is_edited else before - served_by(cluster, first)
            assert not lost, cluster.story(f"the first has lost {sorted(lost)}")
            # Whoever shares a host must fit in with the other's rules there, as with a fence under an external one.
            # A wildcard that was there first counts too. A new one does not.
            shared = hosts | hosts_served_for(cluster, second)
            is_apart = all(
                host not in shared and hosts.isdisjoint(cluster.table.wildcards_over(host))
                for host in cluster.plans[first].route.hosts
            )
            if is_apart and not upset and not any(each.problems for each in cluster.plans[first].rules):
                written = [key for key in cluster.writes if key.namespace == "first"]
                assert not written, cluster.story(f"the second has caused writes of {written}")
