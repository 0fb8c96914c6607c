"""May a tagger stand in for a person? `judging.Judging` is the way in."""
