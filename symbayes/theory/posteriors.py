"""Posteriors and risks, for any number of classes."""

from symbayes.messages import say
from symbayes.theory.argument import Argument
from symbayes.theory.writing import (
    action,
    counting,
    either_or,
    equal,
    evidence,
    for_all,
    function,
    iff,
    kronecker,
    likelihood,
    loss,
    names,
    omega,
    over_space,
    posterior,
    prior,
    risk,
    rule,
    total,
)

x, a, c, i, j, k, m = names("x a c i j k m")
CLASSES = (j, 1, c)


def _classes(proof: Argument) -> int:
    return proof.assume(counting(c), say("There are {c} classes.", c=c))


def _sum_to_one(proof: Argument) -> int:
    return proof.assume(equal(total(posterior(j, x), CLASSES), 1), say("The posteriors sum to 1."))


def _risks_defined(proof: Argument, *ranges: object) -> int:
    return proof.assume(
        for_all(equal(risk(i, x), total(loss(i, j) * posterior(j, x), CLASSES)), *ranges),
        say("The conditional risk of an action is its expected loss, given {x}.", x=x),
    )


def bayes_formula() -> Argument:
    proof = Argument(
        say("Bayes' formula"),
        say("An observation turns the priors into posteriors, which are proportional to likelihood times prior."),
    )
    joint = likelihood(x, j) * prior(j)
    classes = _classes(proof)
    product_rule = proof.assume(
        for_all(equal(posterior(j, x) * evidence(x), joint), CLASSES),
        say("The product rule: each side is the joint density of {x} and {w}.", x=x, w=omega(j)),
    )
    total_probability = proof.assume(
        equal(evidence(x), total(joint, CLASSES)),
        say("The law of total probability: exactly one of the classes holds."),
    )
    possible = proof.assume(evidence(x) > 0, say("The observation {x} can occur.", x=x))
    divided = proof.step(
        for_all(equal(posterior(j, x), joint / evidence(x)), CLASSES),
        say("Divide the product rule by {p}, which is positive.", p=evidence(x)),
        *(product_rule, possible),
    )
    proof.step(
        equal(total(posterior(j, x), CLASSES), total(joint, CLASSES) / evidence(x), 1),
        say("Sum over the classes. The numerators add up to {p}, so the posteriors sum to 1.", p=evidence(x)),
        *(classes, divided, total_probability, possible),
    )
    proof.step(
        for_all(equal(posterior(j, x), joint / total(likelihood(x, k) * prior(k), (k, 1, c))), CLASSES),
        say("Write out {p}. Each posterior now follows from the priors and the likelihoods alone.", p=evidence(x)),
        *(divided, total_probability),
    )
    return proof


def conditional_risk() -> Argument:
    proof = Argument(
        say("The minimum-risk Bayes decision"),
        say("Taking the action of least conditional risk at every observation minimises the total risk."),
    )
    best, (overall, least) = function("delta_star"), names("R R_star")
    actions, weighted = (i, 1, a), total(loss(i, j) * likelihood(x, j) * prior(j), CLASSES)
    expected = [total(loss(each(x), j) * likelihood(x, j) * prior(j), CLASSES) for each in (rule, best)]
    averaged = [over_space(risk(each(x), x) * evidence(x), x) for each in (rule, best)]
    classes = _classes(proof)
    density = proof.assume(for_all(evidence(x) >= 0, x), say("A density is never negative."))
    product_rule = proof.assume(
        for_all(equal(posterior(j, x) * evidence(x), likelihood(x, j) * prior(j)), x, CLASSES),
        say("The product rule: each side is the joint density of {x} and {w}.", x=x, w=omega(j)),
    )
    definition = _risks_defined(proof, x, actions)
    any_rule = proof.assume(
        for_all(counting(rule(x)) & (rule(x) <= a), x),
        say("Any decision rule: at {x} it takes action number {rule}, one of {a}.", x=x, rule=rule(x), a=a),
    )
    bayes_rule = proof.assume(
        for_all(counting(best(x)) & (best(x) <= a), x),
        say("The Bayes rule takes action number {rule}.", rule=best(x)),
    )
    chooses_least = proof.assume(
        for_all(risk(best(x), x) <= risk(i, x), x, actions),
        say("The Bayes rule chooses an action of least conditional risk."),
    )
    risk_of_any = proof.assume(
        equal(overall, over_space(expected[0], x)),
        say("The total risk of a rule is its expected loss, over all classes and observations."),
    )
    risk_of_bayes = proof.assume(equal(least, over_space(expected[1], x)), say("The total risk of the Bayes rule."))
    factored = proof.step(
        for_all(
            equal(weighted, evidence(x) * total(loss(i, j) * posterior(j, x), CLASSES), risk(i, x) * evidence(x)),
            *(x, actions),
        ),
        say("Use the product rule in each term, and take {p} out of the sum.", p=evidence(x)),
        *(classes, product_rule, definition),
    )
    average_of_any = proof.step(
        equal(overall, over_space(expected[0], x), averaged[0]),
        say("Put the rule's own action in, and integrate: the total risk is the average of the conditional risk."),
        *(risk_of_any, factored, any_rule),
    )
    average_of_bayes = proof.step(
        equal(least, over_space(expected[1], x), averaged[1]),
        say("The same holds for the Bayes rule."),
        *(risk_of_bayes, factored, bayes_rule),
    )
    pointwise = proof.step(
        for_all(risk(best(x), x) * evidence(x) <= risk(rule(x), x) * evidence(x), x),
        say("At every observation the Bayes rule's action risks no more than the other rule's."),
        *(chooses_least, any_rule, density),
    )
    integrated = proof.step(
        averaged[1] <= averaged[0],
        say("An inequality that holds at every point holds for the integrals."),
        *(pointwise, average_of_any, average_of_bayes),
    )
    proof.step(
        least <= overall,
        say("So no rule has a smaller total risk than the Bayes rule."),
        *(integrated, average_of_any, average_of_bayes),
    )
    return proof


def zero_one_loss() -> Argument:
    proof = Argument(
        say("The 0-1 loss"),
        say("When every error costs the same, the minimum-risk rule decides the class of greatest posterior."),
    )
    actions, own = (i, 1, c), total(kronecker(i, j) * posterior(j, x), CLASSES)
    classes, unity, definition = _classes(proof), _sum_to_one(proof), _risks_defined(proof, actions)
    losses = proof.assume(
        for_all(equal(loss(i, j), either_or(equal(i, j), 0, 1)), actions, CLASSES),
        say("Action {action} decides {w}. A right decision costs 0, and a wrong one 1.", action=action(i), w=omega(i)),
    )
    apart = proof.step(
        for_all(
            equal(risk(i, x), total(loss(i, j) * posterior(j, x), CLASSES), total(posterior(j, x), CLASSES) - own),
            actions,
        ),
        say("The loss is {loss}, with Kronecker's delta, so the sum splits in two.", loss=1 - kronecker(i, j)),
        *(classes, definition, losses),
    )
    single = proof.step(
        for_all(equal(own, posterior(i, x)), actions),
        say("Only the term with {same} is left of the second sum.", same=equal(j, i)),
        classes,
    )
    complement = proof.step(
        for_all(equal(risk(i, x), 1 - posterior(i, x)), actions),
        say("The first sum is 1. The conditional risk is thus the probability that the decision is wrong."),
        *(apart, single, unity),
    )
    proof.step(
        for_all(iff(risk(i, x) <= risk(k, x), posterior(i, x) >= posterior(k, x)), actions, (k, 1, c)),
        say("The least risk goes with the greatest posterior: this is the minimum-error rule."),
        complement,
    )
    return proof


def chow_reject() -> Argument:
    proof = Argument(
        say("Chow's reject rule"),
        say("It pays to reject an observation when even its greatest posterior is below a cut-off set by the costs."),
    )
    wrong, refusal = names("lambda_e lambda_r")
    actions, reject, own = (i, 1, c), c + 1, total(kronecker(i, j) * posterior(j, x), CLASSES)
    everything = total(posterior(j, x), CLASSES)
    classes, unity, definition = _classes(proof), _sum_to_one(proof), _risks_defined(proof, i)
    losses = proof.assume(
        for_all(equal(loss(i, j), either_or(equal(i, j), 0, wrong)), actions, CLASSES),
        say(
            "Action {action} decides {w}, and a wrong decision costs {cost}.", action=action(i), w=omega(i), cost=wrong
        ),
    )
    costly = proof.assume(wrong > 0, say("An error has a positive cost."))
    rejection = proof.assume(
        for_all(equal(loss(reject, j), refusal), CLASSES),
        say("Action {action} rejects, at the same cost under every class.", action=action(reject)),
    )
    likeliest = proof.assume(counting(m) & (m <= c), say("{w} is one of the classes.", w=omega(m)))
    greatest = proof.assume(
        for_all(posterior(m, x) >= posterior(j, x), CLASSES),
        say("No class has a greater posterior than {w}.", w=omega(m)),
    )
    apart = proof.step(
        for_all(equal(risk(i, x), total(loss(i, j) * posterior(j, x), CLASSES), wrong * (everything - own)), actions),
        say(
            "The loss is {loss}, with Kronecker's delta, so the sum splits in two.", loss=wrong * (1 - kronecker(i, j))
        ),
        *(classes, definition, losses),
    )
    single = proof.step(for_all(equal(own, posterior(i, x)), actions), None, classes)
    deciding = proof.step(
        for_all(equal(risk(i, x), wrong * (1 - posterior(i, x))), actions),
        say("The first sum is 1, and only the term with {same} is left of the second.", same=equal(j, i)),
        *(apart, single, unity),
    )
    rejecting = proof.step(
        equal(risk(reject, x), total(loss(reject, j) * posterior(j, x), CLASSES), refusal * everything, refusal),
        say("Rejecting costs the same whatever the class."),
        *(classes, definition, rejection, unity),
    )
    proof.step(
        for_all(risk(m, x) <= risk(i, x), actions),
        say("Of the actions that decide a class, the best decides the one of greatest posterior."),
        *(deciding, greatest, likeliest, costly),
    )
    proof.step(
        iff(risk(reject, x) < risk(m, x), posterior(m, x) < 1 - refusal / wrong),
        say("Compare that action with rejecting, and divide by {cost}.", cost=wrong),
        *(deciding, rejecting, likeliest, costly),
    )
    return proof
