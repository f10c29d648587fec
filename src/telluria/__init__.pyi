from .models.errors import InputError as InputError
from .monitor.library.catalogs import Earthquakes as Earthquakes
from .monitor.library.catalogs import read_catalog as read_catalog
from .monitor.library.results import Report as Report
from .monitor.library.results import Table as Table
