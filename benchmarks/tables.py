"""Results as the Markdown tables of the manual."""

from collections.abc import Iterable, Sequence


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Each row as it comes, and nothing if none does."""
    for number, row in enumerate(rows):
        if not number:
            print("\n|", " | ".join(columns), "|\n|---|" + "--:|" * (len(columns) - 1))
        print("|", " | ".join(row), "|", flush=True)
