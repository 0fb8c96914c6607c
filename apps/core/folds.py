"""Cross-fitting: each text is answered by a model that learned from none of the texts in its fold."""

import hashlib

FOLDS = 5


def fold_of(text: str) -> int:
    """By a hash, so it never changes. Case and spacing do not count, since an uncased model cannot see them."""
    plain = " ".join(text.casefold().split()).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(plain, digest_size=4).digest()) % FOLDS
