"""What the fork server loads once for all its processes. It must start no thread."""

import gc

import monitor.cli.commands.serve
import monitor.ingest.history
import monitor.ingest.service  # noqa: F401
import tests.support.forked  # noqa: F401
from monitor.alarms.rules import Rules
from monitor.config import Config
from monitor.terrain import shipped

shipped.turkiye()
Rules(Config(), []).warm_up()
gc.freeze()
