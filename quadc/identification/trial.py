"""The present settings of every parameter, and the residuals that any settings leave."""

from quadc.identification.free_parameters import wind_names
from quadc.identification.measurements.evidence import Evidence
from quadc.identification.measurements.flight import Wind
from quadc.identification.parameterization import Parameterization, Settings
from quadc.logs import Progress
from quadc.support.arguments import Floats


class Trial:
    def __init__(self, evidence: Evidence, family: Parameterization, progress: Progress) -> None:
        self.evidence, self.family, self._progress = evidence, family, progress
        self.settings: dict[str, float] = {}
        self.rounds = 0

    def report(self, done: int, total: int) -> None:
        self._progress(f"fitting, round {self.rounds}", done, total)

    def residuals(self, settings: Settings | None = None) -> Floats:
        settings = self.settings if settings is None else settings
        return self.evidence.residuals(self.family.vehicle(settings), self.winds(settings))

    def keep_winds(self) -> None:
        """Every vehicle is scored in them from now on."""
        for flight, wind in zip(self.evidence.flights, self.winds(), strict=True):
            flight.wind = wind

    def winds(self, settings: Settings | None = None) -> list[Wind | None]:
        settings = self.settings if settings is None else settings
        pairs = map(wind_names, range(len(self.evidence.flights)))
        winds = [(settings.get(east, 0.0), settings.get(north, 0.0)) for east, north in pairs]
        return [wind if any(wind) else None for wind in winds]
