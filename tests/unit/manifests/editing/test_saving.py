import codecs

import pytest

from routekeeper.errors import RoutekeeperError
from routekeeper.manifests import reading
from routekeeper.manifests.editing import editor

HEAD = "apiVersion: v1\nkind: Thing\n"


@pytest.mark.parametrize(
    ("bom", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "cp1252")],
)
def test_saving_keeps_encoding_mode_and_symbolic_link(tmp_path, bom, encoding):
    real, link = tmp_path / "real.yaml", tmp_path / "link.yaml"
    real.write_bytes(bom + f"# café\r\n{HEAD}spec: old\r\n".encode(encoding))
    real.chmod(0o640)
    link.symlink_to(real)
    [document] = reading.read([link]).documents
    editor.save(document.source, editor.rewrite(document.source, {document: document.body | {"spec": "new"}}))
    assert real.read_bytes() == bom + f"# café\r\n{HEAD}spec: new\r\n".encode(encoding)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert sorted(tmp_path.iterdir()) == [link, real]


@pytest.mark.parametrize(
    ("meddle", "cause"),
    [
        (lambda path: path.write_text("# mine\n"), "changed after"),
        (lambda path: path.chmod(0o444), "read-only"),
    ],
)
def test_a_file_that_changed_or_is_read_only_is_left_alone(tmp_path, meddle, cause):
    path = tmp_path / "file.yaml"
    path.write_text(HEAD)
    [document] = reading.read([path]).documents
    meddle(path)
    before = path.read_text()
    with pytest.raises(RoutekeeperError, match=cause):
        editor.save(document.source, "other")
    assert path.read_text() == before
