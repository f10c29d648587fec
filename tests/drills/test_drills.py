"""Short drills. `make validate` runs the long ones."""

import pytest

from tests.drills import mutations
from tests.drills.drill import Drill
from tests.drills.guarantees import Broken


@pytest.mark.parametrize("seed", range(8))
def test_bad_days_break_no_guarantee(shared, tmp_path, seed):
    with Drill(seed, tmp_path, shared / "catalogs") as drill:
        for _ in range(30):
            drill.step()


SHOCK = (Drill.invent_a_shock, 7.0, (42.7, 13.2))
DAYS = {
    mutations.a_second_shock_is_no_news: [SHOCK, (Drill.invent_a_shock, 6.2, (42.8, 13.2))],
    mutations.a_deleted_shock_is_not_retracted: [SHOCK, (Drill.delete_a_shock,)],
    mutations.a_mistyped_shock_counts_as_deleted: [SHOCK, (Drill.mistype_a_shock,)],
    mutations.a_renamed_catalogue_keeps_its_old_copy: [
        SHOCK,
        (Drill.edit_the_config, "rename"),
        (Drill.delete_a_shock,),
    ],
    mutations.an_unreleased_alert_is_public: [SHOCK, (Drill.decide, False)],
    mutations.a_step_of_the_clock_is_followed: [
        (Drill.step_the_clock, 8 * 3600 * 10**6),
        (Drill.step_the_clock,),
        SHOCK,
    ],
    mutations.a_store_stays_in_the_future: [(Drill.run_once_with_the_clock_ahead,), SHOCK],
}


@pytest.mark.parametrize("mutation", mutations.MUTATIONS)
def test_a_bad_day_passes_and_is_noticed_without_its_fix(shared, tmp_path_factory, mutation):
    def live_through():
        with Drill(16, tmp_path_factory.mktemp("drill"), shared / "catalogs") as drill:  # FDSN, with approval
            for step in DAYS[mutation]:
                drill.step(*step)

    live_through()
    with mutation(), pytest.raises(Broken):
        live_through()
