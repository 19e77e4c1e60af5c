import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tinkertrace.linked import linked


@pytest.mark.parametrize("links", [0, 1, 40, 100, 400])
def test_the_sets_and_their_numbers_are_scipys(links):
    first, second = np.random.default_rng(links).integers(200, size=(2, links))
    graph = coo_array((np.ones(links), (first, second)), shape=(200, 200))
    assert linked(first, second, 200).tolist() == connected_components(graph, directed=False)[1].tolist()
