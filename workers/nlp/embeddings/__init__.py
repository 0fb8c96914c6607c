"""Sentence embeddings, and the `learner` tagger: a linear layer on them."""
