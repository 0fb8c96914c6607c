"""Taking an imported annotator for the model that it is, so that its answers are predictions and no readings."""
