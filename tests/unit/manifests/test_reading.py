from routekeeper.manifests import limits
from routekeeper.manifests.building.settings import Settings
from routekeeper.manifests.reading import read
from routekeeper.manifests.trees import inputs
from tests.unit.manifests.service import BODY, SERVICE, bodies


def test_folders_skip_other_data_and_read_each_file_once(tmp_path):
    for name, text in {
        "a/web.YML": SERVICE,
        "values.yaml": "replicas: 2",
        "README.md": "[",
        ".git/b.yaml": "[",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    [environment] = inputs.read([str(tmp_path), str(tmp_path / "a/web.YML")], Settings()).environments
    found = environment.manifests
    assert (bodies(found), found.problems) == ([BODY], [])
    assert "holds no Kubernetes object" in read([tmp_path / "values.yaml"]).problems[0].cause


def test_missing_and_oversized_files(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2**20)
    (tmp_path / "big.yaml").write_text("#" * (2**20 + 1))
    missing, big = read([tmp_path / "none.yaml", tmp_path / "big.yaml"]).problems
    assert missing.cause == "cannot be read: No such file or directory"
    assert big.cause.startswith("larger than 1 MiB")


def test_kustomize_folder_without_kustomize(tmp_path, monkeypatch):
    (tmp_path / "kustomization.yaml").write_text("resources: []")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "neither kustomize nor kubectl" in inputs.read([str(tmp_path)], Settings()).notes.problems[0].cause
