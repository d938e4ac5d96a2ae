import numpy as np
import pytest

from avspot.core.time import TimeGrid
from avspot.core.track import Track
from avspot.fusion.windows import Window, anchors, pooled

VALUES = np.array([1, 2, 4, 8, 16, 99, 32, 64], float)[:, None]
TRACK = Track(TimeGrid(1.0, 8), VALUES, VALUES[:, 0] != 99)


def seen(centre_s, track=TRACK, **options):
    centres_s, window = np.array([centre_s]), Window(**options)
    result = pooled(track, centres_s, anchors(track, centres_s, 1.0)[0], window)[0]
    assert result.shape[-1] == len(window.names(["x"]))
    return result.ravel().tolist()


@pytest.mark.parametrize(
    ("pool", "expected"),
    [
        ("mean", [7.5]),
        ("deviation", [np.std([2, 4, 8, 16])]),
        ("min", [2]),
        ("max", [16]),
        ("median", [6]),
        ("steps", [3, 12]),
        ("rises", [0, 4.5]),
        ("new", [6]),
        ("stack", [2, 4, 8, 16]),
    ],
)
def test_pools(pool, expected):
    assert seen(3.0, pool=(pool,), seconds=4, steps=2) == pytest.approx(expected)


def test_wide_rows_are_pooled_alike():
    wide, centres_s = Track(TRACK.grid, VALUES.repeat(300, 1), TRACK.valid), np.array([3.0])
    assert set(pooled(wide, centres_s, np.array([3]), Window(seconds=4))[0]) == {7.5}


def test_a_window_stops_at_a_gap_and_at_the_ends():
    assert seen(4.5, seconds=5) == pytest.approx([28 / 3])
    assert seen(6.5, pool=("stack",), seconds=5) == [32, 32, 32, 64, 64]


def test_a_row_needs_a_valid_feature_within_its_hop():
    assert anchors(TRACK, np.array([5.5, 8.5]), 1.0)[1].tolist() == [False, False]
    assert anchors(TRACK, np.array([5.5, 8.5]), 3.0)[0].tolist() == [4, 7]


def test_cells_are_pooled_by_height():
    track = Track(TimeGrid(1.0, 1), np.arange(18, dtype=np.uint8).reshape(1, 6, 3, 1), np.ones(1, bool))
    pools = "top", "middle", "bottom", "max", "mean"
    assert seen(0.5, track, seconds=0, cells=pools) == pytest.approx([2.5, 8.5, 14.5, 17, 8.5])


def test_the_centre_of_a_band_counts_most():
    tracks = (Track(TimeGrid(1.0, 1), lit.reshape(1, 1, 5, 1), np.ones(1, bool)) for lit in np.eye(5)[::2])
    [edge], [centre], [other_edge] = (seen(0.5, track, seconds=0, cells=("middle",)) for track in tracks)
    assert 0 < edge == other_edge < centre / 2
