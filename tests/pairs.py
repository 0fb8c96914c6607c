"""Two rounds of a prompt and two rival replies, for `Cast.item_of_parts`."""

PAIR = (
    ("prompt1", "user", "Name a fruit."),
    ("a1", "model_a", "An **apple**."),
    ("b1", "model_b", "A banana."),
    ("prompt2", "user", "And another?"),
    ("a2", "model_a", "An apricot."),
    ("b2", "model_b", "A blueberry."),
)
