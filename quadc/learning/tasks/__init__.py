"""What a policy is to learn: the class that a task extends, and the bundled ones."""

from quadc.learning.tasks.flights import Flights
from quadc.learning.tasks.hover import Hover, Track
from quadc.learning.tasks.race import Race
from quadc.learning.tasks.task import Task

TASKS: dict[str, type[Task]] = {"hover": Hover, "track": Track, "race": Race}
