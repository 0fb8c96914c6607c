"""Span taggers: `ner`, and `tagger`, which is TyBERT (Li et al. 2023)."""
