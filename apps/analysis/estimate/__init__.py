"""A rate or a mean over all items, from a tagger corrected by the people's random sample."""
