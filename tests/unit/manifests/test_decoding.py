import codecs

import pytest

from tests.unit.manifests.service import BODY, PORT, SERVICE, bodies, parse


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "utf-16-le"),
        (b"", "utf-16-be"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
    ],
)
def test_encodings_keep_values_lines_and_bytes(line_end, bom, encoding):
    data = bom + f"# café\n{SERVICE}---\n{SERVICE}".replace("\n", line_end).encode(encoding)
    found = parse(data)
    assert (bodies(found), found.problems) == ([BODY, BODY], [])
    assert [document.line(PORT) for document in found.documents] == [9, 18]
    source = found.documents[0].source
    assert source.bom + source.text.encode(source.encoding) == data


def test_windows_1252_is_read_with_a_warning():
    found = parse(f"{SERVICE}# café\n".encode("cp1252"))
    assert bodies(found) == [BODY]
    assert [(problem.line, problem.skipped) for problem in found.problems] == [(9, False)]
