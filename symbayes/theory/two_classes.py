"""The minimum-risk rule for two classes and two actions, in its several forms."""

from symbayes.messages import say
from symbayes.theory.argument import Argument
from symbayes.theory.writing import (
    action,
    equal,
    evidence,
    for_all,
    function,
    greatest,
    iff,
    likelihood,
    loss,
    names,
    omega,
    posterior,
    prior,
    ratio,
    risk,
)

x, i, j = names("x i j")
# What an error costs beyond the right decision, when the truth is the first class and when it is the second.
FIRST, SECOND = loss(2, 1) - loss(1, 1), loss(1, 2) - loss(2, 2)
BOTH = FIRST + loss(1, 2) - loss(2, 2)
FIRST_IS_BETTER = risk(1, x) < risk(2, x)


def _difference(proof: Argument) -> int:
    """The start that all these arguments share."""
    definition = proof.assume(
        for_all(equal(risk(i, x), loss(i, 1) * posterior(1, x) + loss(i, 2) * posterior(2, x)), (i, 1, 2)),
        say("The conditional risk of an action is its expected loss, given {x}.", x=x),
    )
    return proof.step(
        equal(risk(2, x) - risk(1, x), FIRST * posterior(1, x) - SECOND * posterior(2, x)),
        say("Subtract one conditional risk from the other, and collect the terms in each posterior."),
        definition,
    )


def _weighed(proof: Argument) -> int:
    return proof.step(
        iff(FIRST_IS_BETTER, FIRST * posterior(1, x) > SECOND * posterior(2, x)),
        say("Action {action} is the better one exactly when this difference is positive.", action=action(1)),
        _difference(proof),
    )


def two_class_rule() -> Argument:
    proof = Argument(
        say("The rule for two classes"),
        say("Each posterior is weighed by what an error under that class costs beyond the right decision."),
    )
    _weighed(proof)
    return proof


def likelihood_ratio() -> Argument:
    proof = Argument(
        say("The likelihood-ratio test"),
        say("The minimum-risk rule compares the likelihood ratio with a threshold that does not depend on {x}.", x=x),
    )
    weighed = _weighed(proof)
    bayes = proof.assume(
        for_all(equal(posterior(j, x), likelihood(x, j) * prior(j) / evidence(x)), (j, 1, 2)),
        say("The posteriors are given by Bayes' formula."),
    )
    possible = proof.assume(evidence(x) > 0, say("The observation {x} can occur.", x=x))
    definition = proof.assume(equal(ratio(x), likelihood(x, 1) / likelihood(x, 2)), say("The likelihood ratio."))
    under_second = proof.assume(likelihood(x, 2) > 0, say("The observation can occur under {w}.", w=omega(2)))
    occurs = proof.assume(prior(1) > 0, say("The class {w} can occur.", w=omega(1)))
    costly = proof.assume(
        loss(2, 1) > loss(1, 1), say("Under {w} an error costs more than the right decision.", w=omega(1))
    )
    joint = proof.step(
        iff(FIRST_IS_BETTER, FIRST * likelihood(x, 1) * prior(1) > SECOND * likelihood(x, 2) * prior(2)),
        say("Put in Bayes' formula, and multiply by {p}, which is positive.", p=evidence(x)),
        *(weighed, bayes, possible),
        rewriting=True,
    )
    by_ratio = proof.step(
        iff(FIRST_IS_BETTER, FIRST * prior(1) * ratio(x) > SECOND * prior(2)),
        say("Divide by {p}, which leaves the observation only in the likelihood ratio.", p=likelihood(x, 2)),
        *(joint, definition, under_second),
        rewriting=True,
    )
    proof.step(
        iff(FIRST_IS_BETTER, ratio(x) > SECOND * prior(2) / (FIRST * prior(1))),
        say("Divide by {divisor}. It is positive, so the inequality keeps its direction.", divisor=FIRST * prior(1)),
        *(by_ratio, occurs, costly),
        rewriting=True,
    )
    return proof


def symmetric_loss() -> Argument:
    proof = Argument(
        say("Symmetric losses"),
        say(
            "When both errors cost the same beyond the right decision, the minimum-risk rule is the minimum-error rule."
        ),
    )
    difference = _difference(proof)
    symmetric = proof.assume(equal(SECOND, FIRST), say("Both errors cost the same beyond the right decision."))
    costly = proof.assume(FIRST > 0, say("That extra cost is positive."))
    factored = proof.step(
        equal(risk(2, x) - risk(1, x), FIRST * (posterior(1, x) - posterior(2, x))),
        say("The two weights are equal, so they are a common factor."),
        *(difference, symmetric),
    )
    by_error = proof.step(
        iff(FIRST_IS_BETTER, 1 - posterior(1, x) < 1 - posterior(2, x)),
        say("The factor is positive, so the better action is the one that is less likely to be wrong."),
        *(factored, costly),
    )
    proof.step(
        iff(FIRST_IS_BETTER, posterior(1, x) > posterior(2, x)),
        say("The least risk goes with the greatest posterior: this is the minimum-error rule."),
        by_error,
    )
    return proof


def posterior_cutoff() -> Argument:
    proof = Argument(
        say("The cost-sensitive posterior cut-off"),
        say("With unequal costs the posterior is compared not with one half, but with a cut-off set by the losses."),
    )
    weighed = _weighed(proof)
    unity = proof.assume(equal(posterior(1, x) + posterior(2, x), 1), say("The posteriors sum to 1."))
    costly = proof.assume(BOTH > 0, say("Taken together, the errors cost more than the right decisions."))
    collected = proof.step(
        iff(FIRST_IS_BETTER, BOTH * posterior(1, x) > SECOND),
        say("Put in {complement}, and collect the terms.", complement=equal(posterior(2, x), 1 - posterior(1, x))),
        *(weighed, unity),
    )
    proof.step(
        iff(FIRST_IS_BETTER, posterior(1, x) > SECOND / BOTH),
        say("Divide by {divisor}. It is positive, so the inequality keeps its direction.", divisor=BOTH),
        *(collected, costly),
        rewriting=True,
    )
    return proof


def minimax_equaliser() -> Argument:
    proof = Argument(
        say("The minimax equaliser rule"),
        say("A Bayes rule that risks the same under both classes has the least worst-case risk of all rules."),
    )
    q, favoured, first, second, best_first, best_second = names("q q_star r_1 r_2 r_1_star r_2_star")
    overall, best = function("R"), function("R_star")
    of_any = proof.assume(
        for_all(equal(overall(q), q * first + (1 - q) * second), q),
        say(
            "Any rule's total risk when {prior}, from its risks {first} and {second} under the two classes.",
            prior=equal(prior(1), q),
            first=first,
            second=second,
        ),
    )
    of_best = proof.assume(
        for_all(equal(best(q), q * best_first + (1 - q) * best_second), q), say("The same for the starred rule.")
    )
    is_prior = proof.assume((favoured >= 0) & (favoured <= 1), say("{q} is a prior probability.", q=favoured))
    is_bayes = proof.assume(
        best(favoured) <= overall(favoured), say("The starred rule is a Bayes rule for that prior.")
    )
    equalises = proof.assume(equal(best_first, best_second), say("It risks the same under both classes."))
    level = proof.step(
        for_all(equal(best(q), greatest(best_first, best_second)), q),
        say("The starred rule's risk is a level line: whatever the prior, it is the worst case."),
        *(of_best, equalises),
    )
    average = proof.step(
        overall(favoured) <= greatest(first, second),
        say("The other rule's risk at {q} is an average of two numbers, so it is at most the greater.", q=favoured),
        *(of_any, is_prior),
    )
    proof.step(
        greatest(best_first, best_second) <= greatest(first, second),
        say("At {q} the starred rule risks no more than the other, so neither does its worst case.", q=favoured),
        *(level, is_bayes, average),
    )
    return proof
