"""Checks the marked displays of a paper in LaTeX, without running TeX.

`tokens` cuts up a file, `macros` and `groups` expand the author's macros, `document` finds the
displays and the comments that mark them, `functions` finds the paper's own Φ, Γ and ξ, `questions`
reads each display as links, and `auditing` has those judged.
"""
