"""Statements by id, built only when they are wanted."""

from collections.abc import Callable, Collection, Iterator, Mapping

from pacmargin.theory.statements import Statement


class OnDemand(Mapping[str, Statement]):
    def __init__(self, ids: Collection[str], build: Callable[[str], Statement]) -> None:
        self._ids, self._build = ids, build
        self._built: dict[str, Statement] = {}

    def __getitem__(self, id: str) -> Statement:
        # Statements compare by identity, so two threads must get the same one.
        return self._built.get(id) or self._built.setdefault(id, self._build(id))

    def __contains__(self, id: object) -> bool:
        return id in self._ids

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)
