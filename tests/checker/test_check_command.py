import json

import pytest
from click.testing import CliRunner

from symbayes.cli.main import symbayes

CELLS = ("--problem", "derivations/cell_screening.toml")


def run(*arguments):
    return CliRunner().invoke(symbayes, ["check", *arguments])


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["1 - Phi(z)", "--expected", "Q(z)"], 0, "proved"),
        (["-0.599", "--expected", "1/2 - ln(3)"], 0, "rounded"),
        (["--expected", "-h*x", "-xh"], 0, "Correct"),
        (["--expected=x", "--", "--x"], 0, "Correct"),
        (["|x|", "--expected", "x", "--assume", "x > 0"], 0, "Correct"),
        (["0.80", "--expected", "9/11", "--tolerance", "3%"], 0, "tolerance"),
        (["x", "--expected", "2x", "--lang", "zh"], 1, "错误"),
        (["x +", "--expected", "x"], 1, "^"),
        (["0.18", *CELLS, "--ask", "posterior.normal"], 1, "not-normalised"),
        (["1", *CELLS, "--ask", "treshold"], 2, "Did you mean"),
        (["1", *CELLS], 2, "--ask"),
        (["1", *CELLS, "--ask", "threshold", "--expected", "1"], 2, "either"),
        (["1", "--expected", "1 +"], 2, "^"),
        (["1", "--expectd", "1"], 2, "--expected"),
        (["1", "--expected"], 2, "requires an argument"),
        (["--help"], 0, "--tolerance"),
    ],
)
@pytest.mark.usefixtures("scratch_checkout")
def test_status_and_words(arguments, status, words):
    result = run(*arguments)
    assert result.exit_code == status and words in result.output


def test_a_parameter_and_an_observation(tmp_path):
    models = (("a", "0"), ("b", "A"))
    text = "".join(f'[classes.{name}]\nprior = 0.5\nmodel = "Normal(mean={mean}, sd=1)"\n' for name, mean in models)
    (problem := tmp_path / "free.toml").write_text(text)
    assert run("b", "--problem", str(problem), "--ask", "decision", "--at", "-2", "--set", "A=-1").exit_code == 0


def test_json():
    found = json.loads(run("|x|", "--expected", "x", "--json").output)
    assert (found["verdict"], found["proved"], found["counterexample"]) == ("incorrect", False, {"x": "-1"})
