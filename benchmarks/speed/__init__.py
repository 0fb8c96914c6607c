"""Doubleread's speed beside its targets, over real HTTP. The figures are in docs/figures.md."""
