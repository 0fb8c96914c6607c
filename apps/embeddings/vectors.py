"""Embeddings as they are stored: a byte for each dimension. Only a vector's direction is kept."""

from collections.abc import Sequence

import numpy as np


def pack(rows: np.ndarray) -> list[bytes]:
    largest = np.abs(rows).max(axis=1, keepdims=True).clip(min=1e-12)
    return [row.tobytes() for row in np.rint(rows / largest * 127).astype(np.int8)]


def unpack(vectors: Sequence[bytes]) -> np.ndarray:
    """One row of length 1 for each, so that a product of two is their cosine."""
    return unit(np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1).astype(np.float32))


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(min=1e-12)[:, None]
