"""Is a name used to address someone, or to refer to them? After Prabhakaran et al. (2023)."""
