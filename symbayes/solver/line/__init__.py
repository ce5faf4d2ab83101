"""One real observation: the sign of a weighted sum of densities, and the probability of an interval.

`space.Line` cuts the line into `sectors`, on each of which every density is a smooth sum of `terms`.

For a Bayes rule, `envelope` compares the actions by sign `charts`. `signs` takes these from `closed_forms` and
`polynomials` where it can, and otherwise from `isolation`, which bounds the sum with `ball_sums` and leaves its
behaviour at the `ends` to the orders of `growth`.

For a ratio test, `branches` finds where the ratio is monotone, and `cuts` or `enclosed_cuts` where the threshold meets
each branch. A density without closed-form tails goes to `quadrature`.
"""
