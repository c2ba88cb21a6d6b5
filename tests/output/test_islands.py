import numpy as np

from daskembed.output.islands import name_places


def test_each_of_240_islands_is_named_on_itself_and_a_scattered_class_is_not():
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(240), rng.integers(10, 200, 240))
    centres = np.column_stack(np.divmod(np.arange(240), 16))
    points = centres[codes] + rng.normal(0, 0.05, (len(codes), 2))
    codes[::150], points[7] = 240, np.nan
    places = name_places(points, codes, 241)
    assert sorted(codes[places]) == list(range(240))
    assert abs(points[places] - centres[codes[places]]).max() < 0.15
    assert (np.diff(np.bincount(codes)[codes[places]]) <= 1).all()  # largest first


def test_points_in_one_place_or_none():
    assert name_places(np.zeros((5, 3)), np.zeros(5, int), 1).tolist() == [0]
    assert not len(name_places(np.zeros((5, 2)), np.ones(5, int), 1))
    assert not len(name_places(np.full((5, 2), np.nan), np.zeros(5, int), 1))
