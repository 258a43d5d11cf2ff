"""Many vehicles, stepped together on SIMD lanes."""

from quadc.batch.batch import Batch
from quadc.batch.episodes import EpisodicBatch
from quadc.batch.recorded import LOOP_SIZE, RecordedFleet
