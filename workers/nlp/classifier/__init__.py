"""One or several labels for a whole text. After section 5 of Lu and Jurgens (2022)."""
