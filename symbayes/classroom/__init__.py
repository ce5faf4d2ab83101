"""Assignments, marking a class, variants and the practice page.

The three commands start in `grade`, `variants` and `server`. They handle only text, and hand the mathematics to
`workers`, in which the `jobs` run `validation`, `soundness`, `judging` and `typesetting`.
An export is read in `submissions`; a platform's headers go in `columns`, and its import layout in `gradebook`.
"""
