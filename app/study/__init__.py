"""Section 4 of Jin & Wang: the bounds on the UCI data sets. Its interface is `pacmargin study`."""

__all__: list[str] = []
