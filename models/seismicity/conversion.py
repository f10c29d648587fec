"""Magnitudes on other scales as moment magnitudes."""

from dataclasses import replace

import numpy as np

from telluria.models.seismicity.catalog import Catalog


def to_mw(catalog: Catalog) -> Catalog:
    """Convert mb and Ms by the relations in use for Indonesia. Other types keep their value and their name.

    Mw = 1.0107 mb + 0.0801; Mw = 0.6016 Ms + 2.476 below Ms 6.2, else 0.9239 Ms + 0.5671.

    >>> to_mw(Catalog.of([0, 1, 2], 0, 0, 0, [5, 5, 5], ["mb", "Ms_20", "ML"])).magnitude.round(2).tolist()
    [5.13, 5.48, 5.0]
    """
    kinds = np.char.lower(np.char.strip(catalog.magnitude_type.astype(str)))
    body, surface = kinds == "mb", np.char.startswith(kinds, "ms")
    given = catalog.magnitude
    from_surface = np.where(given < 6.2, 0.6016 * given + 2.476, 0.9239 * given + 0.5671)
    return replace(
        catalog,
        magnitude=np.select([body, surface], [1.0107 * given + 0.0801, from_surface], given),
        magnitude_type=np.where(body | surface, "Mw", catalog.magnitude_type),
    )
