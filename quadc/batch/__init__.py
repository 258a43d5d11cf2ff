"""Many vehicles, stepped together on SIMD lanes."""

from quadc.batch.batch import Batch
from quadc.batch.candidates import Candidates
from quadc.batch.episode_storage import Starts
from quadc.batch.episodes import EpisodicBatch
from quadc.batch.recorded import LOOP_SIZE, RecordedFleet
