"""Section 4 of Jin & Wang: the bounds on the UCI data sets."""
