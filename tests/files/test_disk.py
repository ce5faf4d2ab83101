import pytest

from symbayes.files.disk import read_text, write_whole
from symbayes.messages import InputError

ROSTER = "".join(f"{number},Student {number},0.5\n" for number in range(300))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "utf-8") for text in ("", "a = 1", 'a = "é"', 'a = "λ₁₂ ≤ σ²"', 'a = "正常"', "x" * 300_000 + "喆")),
        ('title = "细胞筛查"', "gbk"),
        *((ROSTER + name, "gbk") for name in ("张伟", "王芳", "x＞ln2", "λ")),
        *((ROSTER + name, "cp1252") for name in ("Zoë", "Müller", "José Núñez", "x² × ½", "“x”")),
        ('title = "Café crème"', "cp1252"),
        ('title = "正常"', "utf-16"),
        ('title = "正常"', "utf-8-sig"),
    ],
    ids=lambda value: ascii(value[-10:]),
)
def test_text_is_read_in_the_encoding_it_was_saved_in(tmp_path, text, encoding):
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "file") == text


def test_a_missing_or_huge_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.toml: Cannot read"):
        read_text(tmp_path / "gone.toml")
    (tmp_path / "big").write_bytes(b"x" * 2001)
    with pytest.raises(InputError, match="limit of 2 kB"):
        read_text(tmp_path / "big", limit=2000)


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(InputError, match="Cannot write"):
        write_whole(tmp_path / "taken", "text")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
