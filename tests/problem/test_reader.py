import pickle

import pandas
import pytest
import sympy
from sympy import Rational

import symbayes as sb

CLEAN = """\
title = "细胞筛查"
assume = [
  "sigma > 0",
]

[classes.normal]
prior = 0.9
model = "Normal(mean=0, sd=sigma)"

[classes."异常"]
prior = 0.1
model = "Normal(mean=2, var=4)"

[actions.normal]
loss = { "异常" = 6, normal = 0 }

[actions.treat]
decides = "异常"
loss = [1, 0]

[actions.retest]
loss = 0.3
"""


@pytest.fixture
def load(tmp_path):
    def saved_and_loaded(text, encoding="utf-8"):
        (tmp_path / "p.toml").write_bytes(text.encode(encoding))
        return sb.load(tmp_path / "p.toml")

    return saved_and_loaded


def test_a_file_gives_exact_parts(load):
    problem = load(CLEAN)
    assert [one.prior for one in problem.classes] == [Rational(9, 10), Rational(1, 10)]
    assert [(one.losses, one.decides) for one in problem.actions] == [
        ((0, 6), 0),
        ((1, 0), 1),
        ((Rational(3, 10),) * 2, None),
    ]
    assert (problem.criterion, problem.classes[1].model.sd) == ("min-risk", 2)
    assert pickle.loads(pickle.dumps(problem)) == problem


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN, "gb18030"),
        (CLEAN.replace("\n", "\r\n"), "utf-8"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace("prior", "Prior").replace("classes", "Classes").replace("Normal(mean", "normal(Mean"), "utf-8"),
        (CLEAN.replace("0.9", '"90%"').replace("[1, 0]", '"[1, 0]"'), "utf-8"),
    ],
)
def test_a_file_as_people_save_it_is_the_same_problem(load, text, encoding):
    assert load(text, encoding) == load(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("prior = 0.1", "prior = 0.2", 11, "priors sum to"),
        ("prior = 0.1", "prior = -0.1", 11, "between 0 and 1"),
        ("prior = 0.1", "prior = 1/10", 11, "quotes"),
        ("prior = 0.1", "prior = nan", 11, ""),
        ("prior = 0.1", "prior = true", 11, ""),
        ("prior = 0.1", "", 10, "has no prior"),
        ("prior = 0.1", "priro = 0.1", 11, "Did you mean “prior”"),
        ("var=4", "var=-4", 12, "var must be positive"),
        ("var=4", "sd=0", 12, "sd must be positive"),
        ("var=4", "var=4, sd=2", 12, "each parameter once"),
        ("var=4", "std=2", 12, "sd=…"),
        ("var=4", "sd=x", 12, "x is the observation"),
        ("mean=2, var=4", "2, 4", 12, "Normal(mean=…, sd=…), Normal(mean=…, var=…)"),
        ("Normal(mean=2, var=4)", "Exponential(2)", 12, "Exponential(rate=…), Exponential(mean=…)"),
        ("Normal(mean=2, var=4)", "Laplce(0, 1)", 12, "Did you mean “Laplace”"),
        ("Normal(mean=2, var=4)", "Uniform(2, 1)", 12, "low must be less than high"),
        ("Normal(mean=2, var=4)", "Poisson(2)", 10, "different kinds"),
        ("Normal(mean=2, var=4)", "0.5*Laplace(0, 1) + 0.4*Cauchy(0, 1)", 12, "weights sum to"),
        ('model = "Normal(mean=2, var=4)"', 'density = "x"\nsupport = "0 < x < 1"', 12, "integrates to"),
        ("loss = [1, 0]", "loss = [1, 0, 2]", 19, "3 losses"),
        (", normal = 0", "", 15, "one for each class"),
        (", normal = 0", ", norml = 0", 15, "Did you mean “normal”"),
        ('decides = "异常"', 'decides = "sick"', 18, "no class “sick”"),
        ('"sigma > 0",', '"sigma > 0", "sigma < 0",', 2, "cannot all hold"),
        ('"sigma > 0",', '"sigma < 0",', 8, "sd must be positive"),
        ("title", 'criterion = "min-rsk"\ntitle', 1, "Did you mean “min-risk”"),
        ("title", "samples = 2.5\ntitle", 1, "whole number"),
        ("title", "deep = " + "[" * 5000 + "\ntitle", None, ""),
    ],
)
def test_a_fault_is_named_at_its_line(load, old, new, line, words):
    with pytest.raises(sb.InputError) as caught:
        load(CLEAN.replace(old, new))
    assert words in str(caught.value)
    assert caught.value.file.endswith("p.toml")
    assert line in (None, caught.value.line)


def two(first, second, **more):
    return sb.Problem({"a": first, "b": second}, **more)


def test_what_the_models_need_is_assumed():
    problem = two(
        {"prior": "p", "model": "Normal(mean=0, var=s^2)"},
        {"prior": "1 - p", "model": "Normal(mean=1, sd=s)"},
        samples="N",
    )
    for values in ({"p": 2}, {"s": -1}, {"N": 0}, {"N": 1.5}):
        with pytest.raises(sb.InputError):
            problem.substituted(values)
    assert problem.classes[0].model.sd == sb.parse("s")
    assert problem.substituted({"p": 0, "s": 0.5, "N": 3}).assumptions == ()


def test_values_must_meet_the_stated_assumptions(load):
    with pytest.raises(sb.InputError, match="break the assumption"):
        load(CLEAN).substituted({"σ": -1})
    with pytest.raises(sb.InputError, match="Did you mean “sigma”"):
        load(CLEAN).substituted({"sigmaa": 1})


def test_a_problem_in_code_takes_floats_and_sympy():
    p = sympy.Symbol("p")
    assert two({"posterior": p}, {"posterior": 1 - p}).substituted({p: 0.1}) == two(
        {"posterior": "1/10"}, {"posterior": 0.9}
    )


def test_floats_that_miss_one_by_round_off_are_scaled():
    thirds = sb.Problem({name: {"prior": 1 / 3, "pmf": dict.fromkeys("uvw", 1 / 3)} for name in "abc"})
    assert {(one.prior, one.model.pmf("u")) for one in thirds.classes} == {(Rational(1, 3), Rational(1, 3))}
    with pytest.raises(sb.InputError, match="sum to"):
        sb.Problem({name: {"posterior": 0.333333} for name in "abc"})


def test_a_pandas_row_counts_by_its_labels():
    actions = {"a": {"loss": pandas.Series([0, 6])}, "b": {"loss": pandas.Series({"b": 0, "a": 1})}}
    problem = two({"posterior": 0.9}, {"posterior": 0.1}, actions=actions)
    assert [action.losses for action in problem.actions] == [(0, 6), (1, 0)]


def test_a_covariance_with_a_letter_on_one_side_only_is_refused():
    skewed, plain = (f"MultivariateNormal([0, 0], [[1, 0], [{entry}, 1]])" for entry in ("k", 0))
    with pytest.raises(sb.InputError, match="symmetric"):
        two({"prior": 0.5, "model": skewed}, {"prior": 0.5, "model": plain})
