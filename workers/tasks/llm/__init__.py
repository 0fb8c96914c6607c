"""The `llm` tagger's jobs. `runs` says what to ask and saves the answers, and `calling` gets the replies."""
