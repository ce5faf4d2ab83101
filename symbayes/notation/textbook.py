"""The textbook's own quantities, as SymPy functions with no built-in meaning.

A derivation's assumptions say what they are, and the printers write them as the book does. Indexes start at 1.
"""

from sympy import Function

Prior = Function("Prior", real=True)  # Prior(j) is P(ω_j)
Likelihood = Function("Likelihood", real=True)  # Likelihood(x, j) is p(x|ω_j)
Evidence = Function("Evidence", real=True)  # Evidence(x) is p(x)
Posterior = Function("Posterior", real=True)  # Posterior(j, x) is P(ω_j|x)
Loss = Function("Loss", real=True)  # Loss(i, j) is λ_ij
ConditionalRisk = Function("ConditionalRisk", real=True)  # ConditionalRisk(i, x) is R(α_i|x)
ClassError = Function("ClassError", real=True)  # ClassError(j) is ε_j
LikelihoodRatio = Function("LikelihoodRatio", real=True)  # LikelihoodRatio(x) is l(x)
Discriminant = Function("Discriminant", real=True)  # Discriminant(j, x) is g_j(x)
