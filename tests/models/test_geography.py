import numpy as np
import pytest

from telluria.models.geography import EARTH_RADIUS_KM, Box, Grid


def test_a_point_on_an_edge_is_in_the_cell_above_it():
    grid = Grid.covering(Box(20, 26, 118, 124), 0.1)
    steps = np.arange(60)
    assert grid.cell_of(20 + steps * 0.1, 118 + steps * 0.1).tolist() == (steps * 61).tolist()
    assert grid.cell_of([26, 21], [120, 124]).tolist() == [-1, -1]


def test_a_box_may_cross_the_date_line():
    box = Box(-20, -10, 170, 190)
    assert box.contains([-15] * 4, [175, -175, 185, -160]).tolist() == [True, True, True, False]
    assert Grid.covering(box, 10).cell_of([-15, -15], [175, -175]).tolist() == [0, 1]


def test_cells_cover_the_globe_once():
    areas = Grid.covering(Box(-90, 90, -180, 180), 5).areas_km2()
    assert areas.sum() == pytest.approx(4 * np.pi * EARTH_RADIUS_KM**2)
