import numpy as np
import pytest

from daskembed.distances.collection import lengths_of
from daskembed.distances.fragments import FragmentsLast, Hosts, demoted, full_length
from daskembed.distances.infix import InfixDistance
from daskembed.neighbors.exact import nearest_in_matrix, nearest_others, without_self

N_GENES = 80


@pytest.fixture(scope="module")
def marker():
    """Genes of four clades that differ only outside a conserved middle, then reads of them."""
    rng = np.random.default_rng(0)

    def mutated(letters, share):
        changed = rng.random(len(letters)) < share
        changed[280:320] = False
        return np.where(changed, rng.choice(list("ACGT"), len(letters)), letters)

    root = rng.choice(list("ACGT"), 600)
    clades = [mutated(root, 0.2) for _ in range(4)]
    genes = ["".join(mutated(clades[i % 4], 0.05)) for i in range(N_GENES)]
    reads = [genes[0][:150], genes[0][450:], genes[1][:150], genes[0][280:320]]
    return genes + reads


def test_a_conserved_read_is_no_hub_and_keeps_its_own_neighbours(marker):
    lengths, plain = lengths_of(marker), InfixDistance().block(marker, marker)
    before = without_self(nearest_in_matrix(plain, 6))
    assert (before.indices == len(marker) - 1).sum() > 20

    ranking = FragmentsLast(infix=InfixDistance(), full_length=full_length(lengths))
    found = nearest_others(marker, 5, ranking)
    assert (found.indices[:N_GENES] < N_GENES).all()
    assert found.indices[N_GENES:, 0].tolist() == [0, 0, 1, 0]
    np.testing.assert_array_equal(found.distances, np.take_along_axis(plain, found.indices, 1))
    from_matrix = without_self(nearest_in_matrix(demoted(plain, lengths, lengths, 600), 6))
    np.testing.assert_array_equal(found.indices, from_matrix.indices)


def test_whole_genes_are_no_fragments_of_a_longer_record(marker):
    x = [*marker, "ACGT" * 300 + marker[5]]
    ranking = FragmentsLast(infix=InfixDistance(), full_length=full_length(lengths_of(x)))
    assert ranking.between(x[-1:], x[5:6])[0, 0] == 0


def test_on_maps_a_read_lies_where_its_gene_does(marker):
    lengths, plain = lengths_of(marker), InfixDistance().block(marker, marker)
    assert plain[N_GENES, N_GENES + 1] > 0.4  # the two ends of one gene
    hosts = Hosts.of(plain, lengths, 600)
    stand_in = [*range(N_GENES), 0, 0, 1, 0]
    np.testing.assert_array_equal(hosts.square, plain[np.ix_(stand_in, stand_in)])
    np.testing.assert_array_equal(hosts.mended(plain, lengths), hosts.square)


def test_reads_with_no_close_host_stay_close_to_each_other(marker):
    rng = np.random.default_rng(1)
    novel = np.where(rng.random(150) < 0.3, "A", list(marker[0][:150]))
    x = [*marker, "".join(novel), "".join(novel[:-1]) + "N"]
    square = Hosts.of(InfixDistance().block(x, x), lengths_of(x), 600).square
    assert square[-1, -2] == pytest.approx(1 / 150)
    assert square[-1, :-2].min() > 0.1
    np.testing.assert_array_equal(square, square.T)
