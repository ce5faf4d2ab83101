import ast
from pathlib import Path
from string import Formatter

import pytest

import symbayes
from symbayes.messages import InputError, say, suggestion
from symbayes.messages.message import catalogue


def templates():
    for path in sorted(Path(symbayes.__file__).parent.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "say":
                assert isinstance(node.args[0], ast.Constant), f"{path}:{node.lineno}: say() needs a literal"
                yield node.args[0].value


def gaps(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def test_every_sentence_has_its_chinese():
    assert sorted(set(templates()) - set(catalogue("zh"))) == []


def test_no_translation_outlives_its_sentence():
    assert sorted(set(catalogue("zh")) - set(templates())) == []


def test_a_translation_has_the_gaps_of_its_sentence():
    assert [english for english, chinese in catalogue("zh").items() if gaps(english) != gaps(chinese)] == []


def test_fields_stay_text_and_lists_follow_the_language():
    assert say("Choose one of {names}.", names=("{a}", "b")).text("zh") == "请从 {a}、b 中选择。"


def test_an_unknown_language_is_refused():
    with pytest.raises(ValueError, match="en, zh"):
        say("Did you mean “{name}”?", name="a").text("fr")


def test_an_error_keeps_its_innermost_place():
    error = InputError(suggestion("Priro", ["prior", "model"])).at("points.csv", 3).at("problem.toml", 9)
    assert str(error) == "points.csv:3: Did you mean “prior”?"


@pytest.mark.parametrize(
    ("known", "mend"), [(["a", "A", "a"], "Choose one of a, A."), ([], "There are none to choose from.")]
)
def test_a_suggestion_lists_each_name_once(known, mend):
    assert str(suggestion("xyz", known)) == mend
