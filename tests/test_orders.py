import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise import InputError
from edgewise.orders import NAMED_ORDERS, CustomOrder, RandomOrder, as_order, n_pairs
from tests.reference.chains import listed_pairs


def pairs_of(order, n):
    return list(zip(*as_order(order).pair(np.arange(n_pairs(n)), n), strict=True))


@pytest.mark.parametrize("name", NAMED_ORDERS)
@pytest.mark.parametrize("n", [1, 2, 3, 8])
def test_named_orders_follow_their_definitions(name, n):
    assert pairs_of(name, n) == listed_pairs(name, n)


@pytest.mark.parametrize("n", [10**7, 2**31 - 1])
@given(data=st.data())
def test_ranks_are_exact_at_the_ends_of_lines(n, data):
    line = data.draw(st.integers(1, n - 1))
    for i, j in [(0, line), (line - 1, line), (line - 1, n - 1)]:
        formulas = {
            "row": n * i - i * (i + 1) // 2 + j - i - 1,
            "diagonal": i + (2 * n - (j - i)) * (j - i - 1) // 2,
            "column": j * (j - 1) // 2 + i,
            "random": as_order("random").rank(i, j, n),
        }
        for name, rank in formulas.items():
            assert as_order(name).rank(np.int32(j), np.int32(i), n) == rank
            assert as_order(name).pair(rank, n) == (i, j)


@given(st.integers(2, 60), st.integers(0, 99))
def test_a_random_order_is_a_bijection(n, seed):
    order = pickle.loads(pickle.dumps(RandomOrder(seed)))
    pairs = pairs_of(order, n)
    assert sorted(pairs) == listed_pairs("row", n)
    assert order.rank(*np.transpose(pairs), n).tolist() == list(range(len(pairs)))


def test_neighbours_in_a_random_order_share_a_node_only_by_chance():
    n = 400
    i, j = as_order("random").pair(np.arange(n_pairs(n)), n)
    shared = sum(np.count_nonzero(a[1:] == b[:-1]) for a in (i, j) for b in (i, j))
    assert abs(shared - 2 * (n - 2)) < 4 * np.sqrt(2 * n)
    assert pairs_of(RandomOrder(1), 9) != pairs_of(RandomOrder(2), 9)


def test_the_users_own_orders():
    assert pairs_of([2, 0, 3, 1], 4) == [(0, 2), (2, 3), (1, 2), (0, 3), (0, 1), (1, 3)]
    assert pairs_of([5, 4, 3, 2, 1, 0], 4) == listed_pairs("row", 4)[::-1]
    assert pairs_of(listed_pairs("column", 5), 5) == listed_pairs("column", 5)
    assert pairs_of(CustomOrder(range(5), within="diagonal"), 5) == listed_pairs("diagonal", 5)
    for sequence in ([2, 0, 3, 1], [3, 1, 5, 0, 2, 4]):
        ranks = as_order(sequence).rank(*np.transpose(pairs_of(sequence, 4)), 4)
        assert ranks.tolist() == list(range(6))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: as_order("rows"), "Did you mean 'row'"),
        (lambda: as_order([0, 2, 1, 2]), "entries 1 and 3 are both 2"),
        (lambda: as_order([0, 1, 7]), "entry 2 is 7"),
        (lambda: as_order([0.5, 1]), "whole numbers"),
        (lambda: as_order(3), "shape"),
        (lambda: as_order([(0, 1), (1, 0), (1, 2)]), "entries 0 and 1"),
        (lambda: as_order([(0, 1), (1, 1), (1, 2)]), "Entry 1"),
        (lambda: as_order([(0, 1), (1, 2)]), "lists 2 pairs"),
        (lambda: as_order([1, 0, 2, 3]).pair(0, 5), "4 entries"),
        (lambda: as_order("row").rank(1, 1, 5), "loops"),
        (lambda: as_order("row").pair(10, 5), "from 0 to 9"),
    ],
)
def test_refusals_name_the_fault(call, message):
    with pytest.raises(InputError, match=message):
        call()
