"""The stations' jobs, exports and problems."""

from collections.abc import Iterator

from telluria.monitor.config import Config
from telluria.monitor.features import Feature, Problem
from telluria.monitor.stations import exports, mapping, training
from telluria.monitor.stations.settings import TEMPLATE
from telluria.monitor.store.database import Store


def _problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    for (code,) in store.rows("SELECT code FROM stations WHERE model IS NOT NULL AND latitude IS NULL"):
        text = f"Station {code} has no position in the config, so it is not tested against earthquakes."
        yield Problem(f"position:{code}", "warning", text)


FEATURE = Feature(
    jobs=(training.JOB, mapping.JOB),
    exports={"reliability": exports.export_reliability, "cells": exports.export_cells},
    problems=_problems,
    config_template=lambda region: TEMPLATE,
)
