"""Training, simulation, evaluation and export of the networks."""

import sys

from pipesight_services.errors import SettingsError

if sys.version_info < (3, 14):  # noqa: UP036 (pip installs the package on older ones, for the edge agent)
    raise SettingsError("this command needs Python 3.14")
