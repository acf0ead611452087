from routekeeper.diagnosis.catalogue import CATALOGUE


def test_rules_lists_and_explains_every_code(cli):
    assert [line.split()[0] for line in cli("rules").out.splitlines()[1:]] == list(CATALOGUE)
    assert CATALOGUE["ServiceNotFound"].advice in cli("rules", "servicenotfound").out
    assert cli("rules", "Nonsense").code == 2
