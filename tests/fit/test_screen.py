import numpy as np
import pytest

import edgewise as ew
from edgewise.fit.screen import excesses, links_in_sequence, node_order, screen_orders
from edgewise.orders import NAMED_ORDERS


def named(names):
    return ew.Network(np.zeros((len(names),) * 2), row_names=names)


def test_nodes_go_by_numeric_id_only_if_all_are_numbers():
    for names in (["10", "9", "-1.5"], [10, 9, 2], [str(2**62 + k) for k in (2, 1, 0)]):
        permutation, note = node_order(named(names))
        assert permutation.tolist() == [2, 1, 0] and "numeric id" in note
    for names in (["10", "9", "x"], ["3", "nan", "1"]):
        permutation, note = node_order(named(names))
        assert permutation.tolist() == [0, 1, 2] and "given" in note
    two_mode = ew.Network(np.ones((2, 3)), row_names="ba", column_names="321")
    assert node_order(two_mode).permutation.tolist() == [0, 1, 4, 3, 2]


def test_excesses_match_their_definitions():
    n = 25
    net = ew.CompositeSBM([[0.4]], persistence=0.4).sample(n, rng=0)
    x = net.to_numpy()

    def along_rows(x):
        return sum(
            (x[i, j] - x[i, j + f + 1]) * (x[i, j + 1] - x[i, j + f]) / 6
            for f in (3, 4, 5)
            for i in range(n)
            for j in range(i + 1, n - f - 1)
        )

    determinants = x[:-1, :-1] * x[1:, 1:] - x[:-1, 1:] * x[1:, :-1]
    found = excesses(links_in_sequence(net.adjacency(), np.arange(n)))
    assert found["row"].total == pytest.approx(along_rows(x))
    assert found["column"].total == pytest.approx(along_rows(x[::-1, ::-1]))
    assert found["diagonal"].total == np.triu(determinants, 2).sum()


@pytest.mark.parametrize("order", NAMED_ORDERS)
@pytest.mark.parametrize("persistence", [0.3, 0.9])
def test_names_the_order(order, persistence):
    model = ew.CompositeSBM([[0.15]], order=order, persistence=persistence)
    assert {screen_orders(model.sample(100, rng=seed)) for seed in range(15)} == {order}


def test_quiet_on_exchangeable_and_sorted_graphs():
    rng, fired = np.random.default_rng(1), 0
    groups = ew.CompositeSBM(0.02 + 0.7 * np.eye(12), labels="sorted")
    for _ in range(100):
        weights = rng.lognormal(size=100)
        for w in (weights, np.sort(weights)):
            upper = np.triu(rng.random((100, 100)) < 0.04 * np.outer(w, w), 1)
            fired += screen_orders(ew.Network(upper | upper.T)) is not None
        fired += screen_orders(groups.sample(120, rng=rng)) is not None
    assert fired <= 2


def test_a_large_shuffled_network_is_read_by_id():
    net = ew.CompositeSBM([[0.001]], order="column", persistence=0.3).sample(20_000, rng=2)
    ids = np.random.default_rng(2).permutation(20_000)
    matrix = net.to_scipy()[ids][:, ids]
    assert screen_orders(ew.Network(matrix, row_names=ids)) == "column"
    assert screen_orders(ew.Network(matrix)) is None


def test_numbering_by_first_appearance_is_not_dependence():
    i, j = np.nonzero(np.triu(ew.CompositeSBM([[0.01]]).sample(600, rng=3).to_numpy()))
    net = ew.Network.from_edges([f"n{x}" for x in i], [f"n{x}" for x in j], kind="undirected")
    assert screen_orders(ew.Network(net.to_scipy())) is not None
    assert screen_orders(net) is None
    assert "first appear" in repr(ew.exchangeability_test(net, n=99))


@pytest.mark.parametrize("matrix", [np.zeros((0, 0)), np.ones((1, 1)), np.ones((3, 4))])
def test_nothing_to_screen(matrix):
    assert screen_orders(ew.Network(matrix)) is None
