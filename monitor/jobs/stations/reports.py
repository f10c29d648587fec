"""Former names."""

from telluria.models.geoelectric.reliability import Maps
from telluria.models.geoelectric.station_model import StationModel

describe_model, map_columns = StationModel.describe, Maps.columns
