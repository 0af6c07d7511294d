"""A second opinion on the kernel: whatever it proves must hold in small finite models.

`reals`, `laws` and `models` say what a term means. They import nothing of pacmargin, and read only
a term's op, args and label. `grammar`, `moves`, `trees` and `derivations` drive the kernel's rules
at random, and `faults` breaks those rules to show that a wrong theorem would be noticed.

A finite model cannot show a fault that is only about boundedness, integrability or Gaussian
vectors. Limits and integrals are judged by estimates, and not by enclosures.
"""
