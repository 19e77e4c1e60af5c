"""What a chain of links joins. It does without scipy, which every command that opens a study would have to import."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]


def linked(first: Ints, second: Ints, size: int) -> Ints:
    """For each of `size` things, the number of its set, where each of `first` is linked to the same place of `second`.

    >>> linked(np.array([4, 1]), np.array([1, 3]), 5).tolist()
    [0, 1, 2, 1, 1]
    """
    least = np.arange(size)
    while np.any((ends := least[[first, second]])[0] != ends[1]):
        np.minimum.at(least, ends.max(axis=0), ends.min(axis=0))
        while np.any(least != least[least]):
            least = least[least]
    return np.unique(least, return_inverse=True)[1]
