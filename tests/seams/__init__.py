"""A format, a kind of answer and a tagger, each written as a contributor would write it."""
