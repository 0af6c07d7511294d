"""A second opinion on the kernel: whatever it proves must hold in small finite models.

`reals`, `laws` and `models` say what a term means. They import nothing of pacmargin, and read only
a term's op, args and label. `grammar`, `moves` and `derivations` drive the kernel's rules at
random, and `faults` breaks those rules to show that a wrong theorem would be noticed.
"""
