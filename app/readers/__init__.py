"""Data files as people save them. The command line uses these; they are no public interface."""

__all__: list[str] = []
