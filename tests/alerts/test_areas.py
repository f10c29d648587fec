from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from telluria.alerts.areas import Area, patches, sum_within
from telluria.alerts.places import District, Name, districts_in, name_of
from telluria.alerts.probability import Outlook, ProbabilityPolicy
from telluria.ingest.towns import world_towns
from telluria.models.geography import Box, Grid, distance_km
from telluria.models.towns import Towns
from tests.alerts.cases import GRID, block


@pytest.mark.parametrize("box", [Box(22, 24, 120, 122), Box(70, 72, 178, 184)])
@pytest.mark.parametrize("radius_km", [1, 50, 900])
def test_sum_within_equals_the_plain_sum(box, radius_km):
    grid = Grid.covering(box, 0.2)
    values = np.random.default_rng(0).random(grid.size)
    latitudes, longitudes = grid.centres()
    near = distance_km(latitudes[:, None], longitudes[:, None], latitudes, longitudes) <= radius_km
    np.testing.assert_allclose(sum_within(grid, values, radius_km), near @ values)


@given(st.integers(0, 10_000))
def test_outlines_hold_exactly_the_cells(seed):
    grid = Grid(20.8, 118.4, 0.3418, 0.333, 8, 8)
    mask = np.random.default_rng(seed).random(grid.size) < 0.45
    parts = patches(grid, mask)
    assert (np.sum(parts, axis=0) <= 1).all() and np.any(parts, axis=0)[mask].all()
    for part in parts:
        shapes = [shapely.Polygon(ring) for ring in Area.of(grid, part).rings()]
        assert all(shape.is_valid for shape in shapes)
        assert (shapely.contains_xy(shapely.union_all(shapes), *grid.centres()) == part).all()


def test_an_area_across_the_date_line_is_cut_in_two():
    grid = Grid.covering(Box(-20, -15, 178, 183), 1)
    rings = block(-19, -17, 179, 182, grid).rings(wrap=True)
    assert sorted(shapely.Polygon(ring).bounds for ring in rings) == [
        (-19, -180, -17, -178),
        (-19, 179, -17, 180),
    ]


def test_an_area_is_named_by_its_largest_towns():
    assert name_of(block(23.8, 24.2, 121.4, 121.8), world_towns()) == Name(
        "Hualien City, Xiulin", "花蓮市、秀林"
    )
    assert name_of(block(22, 22.2, 122.5, 122.9), world_towns()) == Name("", "")


def test_a_district_smaller_than_a_cell_is_reached_and_its_neighbour_is_not():
    small = District(Name("Port", "港"), ((24.01, 121.61), (24.02, 121.61), (24.02, 121.62)))
    beside = District(Name("North", "北"), ((24.1, 121.6), (24.5, 121.6), (24.5, 122), (24.1, 122)))
    area = Area(GRID, (int(GRID.cell_of(24.05, 121.65)),))
    assert districts_in(area, (beside, small)) == [small]
    assert name_of(area, Towns.of([]), (beside, small)).en == "Port"


def test_an_alert_s_area_shrinks_as_its_sequence_dies_away_but_keeps_half_of_the_chance():
    away_km = distance_km(*Area.whole(GRID).centre, *GRID.centres())
    shape, cells = (1 + (away_km / 15) ** 2) ** -1.5, np.arange(GRID.size)
    sizes = []
    for expected in (100, 10, 1, 0.1, 0.001):
        outlook = Outlook(SimpleNamespace(grid=GRID))
        vars(outlook).update(usual=np.full(GRID.size, 1e-3), rate=1e-3 + expected * shape / shape.sum())
        area = outlook.core(cells, ProbabilityPolicy())
        assert shape[area.mask].sum() >= shape.sum() / 2
        assert away_km[area.mask].max() <= away_km[~area.mask].min() + 3
        sizes.append(len(area.cells))
    assert sizes[0] > sizes[1] > sizes[2] > sizes[3] == sizes[4]
