"""The region that an operator has drawn as one more rule. The last one in the log is in force."""

import json
from dataclasses import dataclass

from pydantic import ValidationError

from feeds.errors import QuakeshadeError
from monitor.config.alarms import RuleSection
from monitor.store.log import Log


@dataclass(frozen=True, slots=True)
class AlarmRegion:
    """Both the command that sets it and the news that it is set. With no corners there is none."""

    corners: tuple[tuple[float, float], ...] = ()
    magnitude: float = 0.0
    who: str = ""

    def rules(self) -> tuple[RuleSection, ...]:
        if not self.corners:
            return ()
        try:
            return (RuleSection(name="drawn region", priority="high", magnitude=self.magnitude, polygon=self.corners),)
        except ValidationError as error:
            raise QuakeshadeError("an alarm region needs a magnitude up to 10, and edges that do not cross") from error

    def write(self, log: Log, now: float) -> None:
        details = json.dumps({"corners": self.corners, "magnitude": self.magnitude})
        with log.database.transaction():
            log.database.insert("actions", [(None, now, self.who, "region", details)])

    @classmethod
    def read(cls, log: Log) -> "AlarmRegion":
        rows = log.database.all("SELECT who, details FROM actions WHERE kind = 'region' ORDER BY number DESC LIMIT 1")
        for who, details in rows:
            fields = json.loads(details)
            return cls(tuple(map(tuple, fields["corners"])), fields["magnitude"], who)
        return cls()
