"""A classifier's comparison with its baselines, as text."""

from collections.abc import Iterable, Mapping
from typing import Any

_MEASURES = {"AUC": "auc", "precision": "precision", "recall": "recall", "F1": "f1"}


def as_lines(tables: Iterable[Mapping[str, Any]]) -> list[str]:
    """Aligned for a terminal. Each figure is named, since a page that lists the lines drops the alignment."""
    lines = []
    for table in tables:
        lines.append(f"{table['title']}, {table['positives']:,} of {table['n']:,} test finals:")
        width = max(len(row["model"]) for row in table["rows"])
        for row in table["rows"]:
            cells = [f"{name} {' n/a' if row[key] is None else f'{row[key]:.2f}'}" for name, key in _MEASURES.items()]
            if row["ci"]:
                cells.append("(95% interval {:.2f} to {:.2f})".format(*row["ci"]))
            if row["n"] != table["n"]:
                cells.append(f"on the {row['n']:,} with a score")
            lines.append("  ".join(["", row["model"].ljust(width), *cells]))
    return lines
