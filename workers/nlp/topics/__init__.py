"""Topics of short posts: a Dirichlet multinomial mixture, in which each post has exactly one topic."""

from workers.nlp.topics.model import Model
from workers.nlp.topics.selection import TopicFit, fit

__all__ = ["Model", "TopicFit", "fit"]
