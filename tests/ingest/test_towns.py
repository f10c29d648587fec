from itertools import product

import pytest

from telluria.ingest.towns import towns_around, world_towns
from telluria.models.geography import Box


@pytest.mark.parametrize(
    ("epicentre", "names"),
    [
        ((23.86, 121.58), {"Hualien City"}),
        ((42.70, 13.23), {"Accumoli", "Amatrice"}),
        ((42.83, 13.11), {"Norcia"}),
        ((24.0, 122.7), {"Hualien City", "Yilan", "Yonakuni"}),
        ((5.2, 94.9), {"Banda Aceh"}),
        ((3.30, 95.98), {"Meulaboh", "Sinabang"}),
    ],
)
def test_an_epicentre_is_named_by_a_town_beside_it(epicentre, names):
    assert world_towns().landmark(*epicentre).name in names


@pytest.mark.parametrize("box", [Box(42, 43, 13, 14), Box(-22, -18, 182, 188), Box(-36, -34, -112, -108)])
def test_a_region_on_land_or_in_mid_ocean_names_its_places_as_the_whole_world_would(box):
    around = towns_around(box)
    assert 20 <= len(around) < len(world_towns()) / 10
    for corner in product((box.south, box.north), (box.west, box.east)):
        assert around.landmark(*corner) == world_towns().landmark(*corner)


def test_chinese_names_are_traditional_and_fall_back_to_the_usual_name():
    towns = world_towns()
    assert towns.nearest(22.99, 120.21).name_in("zh-TW") == "臺南"
    assert towns.landmark(41.89, 12.51).name_in("zh-tw") == "羅馬"
    assert towns.nearest(42.79, 13.10).name_in("zh-TW") == "Norcia"
    assert towns.nearest(22.99, 120.21).name_in("en") == "Tainan"


def test_a_city_listed_under_two_spellings_counts_once():
    assert world_towns().inside(Box(24, 24.2, 120.4, 120.7)).population.tolist().count(226_564) == 1


def test_towns_are_found_on_both_sides_of_the_date_line():
    near = world_towns().select(world_towns().distances_km(-17.0, 179.9) < 900)
    assert near.longitude.min() < 0 < near.longitude.max()
    assert {"FJ", "TO"} <= set(world_towns().inside(Box(-23, -15, 176, 187)).country)
