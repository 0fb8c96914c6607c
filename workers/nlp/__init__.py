"""Taggers and the model plumbing they share: torch and NumPy, no Django."""

import os

# The Hugging Face libraries read these when first imported, which is always after this package.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
os.environ.setdefault("HF_HUB_VERBOSITY", "error")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
