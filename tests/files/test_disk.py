import os
import stat

import pytest

from symbayes.files.disk import read_text, refuse_to_overwrite, write_whole
from symbayes.messages import InputError

on_unix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and permissions")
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


@on_unix
def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    marks, link = tmp_path / "marks.csv", tmp_path / "link.csv"
    marks.write_text("old")
    marks.chmod(0o600)
    link.symlink_to(marks)
    write_whole(link, "new")
    assert (marks.read_text(), stat.S_IMODE(marks.stat().st_mode), link.is_symlink()) == ("new", 0o600, True)


@on_unix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(pipe, "text")
        assert (reader.read(), pipe.is_fifo()) == (b"text", True)


def test_a_stray_byte_from_the_command_line_is_written_as_a_question_mark(tmp_path):
    write_whole(tmp_path / "report", "Caf\udce9")
    assert (tmp_path / "report").read_text() == "Caf?"


def test_a_source_is_known_under_another_name(tmp_path):
    (source := tmp_path / "problem.toml").write_text("")
    (tmp_path / "other.toml").hardlink_to(source)
    refuse_to_overwrite(tmp_path / "new.toml", [source])
    with pytest.raises(InputError, match="would overwrite"):
        refuse_to_overwrite(tmp_path / "other.toml", ["zero-one-loss", source])
