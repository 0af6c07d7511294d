"""The statements of both papers, and three beyond them."""
