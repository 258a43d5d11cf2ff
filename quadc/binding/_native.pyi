from collections.abc import Callable, Sequence
from typing import Any, Final, final

import numpy as np
from numpy.typing import ArrayLike

from quadc.support.arguments import Bits, Booleans, Floats

TABLES: dict[str, list[tuple[str, int, str, str]]]
MAX_ROTORS: int
REMAINDER_GAIN: int
EFFECTS: dict[str, int]
KINDS: dict[str, int]
CRASHES: tuple[str | None, ...]
SCALARS: dict[str, tuple[tuple[str, int, int], str]]
ENGINES: dict[str, dict[str, Engine]]
INSTRUMENTS: dict[str, Engine]
PROBE_WORDS: int
KERNELS: dict[tuple[Engine, int, int, int], Kernel]

def bad_parameter(parameters: Floats, rotors: int) -> tuple[int, str | None]: ...
def speed_for_thrust(parameters: Floats, rotors: int, thrusts: Floats) -> Floats: ...
def prepare(
    parameters: Floats,
    rotors: int,
    scaled: bool,
    trimmer: Engine | None = None,
    rounder: Engine | None = None,
    keeps_extras: bool = True,
) -> tuple[Any, Any, Floats, Floats]: ...
def longest_prediction(parameters: Floats, rotors: int) -> float: ...
def record_preparation(
    values: Floats, varies: Booleans, rotors: int, is_compensated: bool, has_rate_loop: bool
) -> list[tuple[str, tuple[int, ...], Any]]: ...
def delays_in_steps(delays: Floats, dt: float) -> Bits: ...
def step_weights(dt: float, compensated: bool) -> Floats: ...
def cell_voltage(spent: float) -> float: ...
def fitted_queues(
    queues: Bits, held: ArrayLike, old_dts: ArrayLike, rows: int, dt: float, speeds: Bits
) -> Bits: ...
def use_probe(words: Bits | None) -> None: ...
def find_engine(scalar: str) -> Engine: ...
def recipes() -> bytes: ...
def review_kernels_by(factory: Callable[[], Callable[[Kernel], None]]) -> None: ...
def restore_state(form: Format, bits: list[int], *history: Any) -> State: ...

@final
class Engine:
    scalar: str
    instruction_set: str
    lanes: int
    is_software: bool
    epsilon: float
    bits_type: np.dtype[Any]
    stack_bytes: int
    estimator_bytes: int
    moves_origin: bool
    def narrow(self, values: ArrayLike) -> Bits: ...
    def widen(self, bits: ArrayLike) -> Floats: ...
    def are_finite(self, bits: Bits) -> Bits: ...
    def in_lanes(self, bits: Bits) -> Bits: ...
    def from_lanes(self, held: Bits) -> Bits: ...
    def operate(self, operation: int, a: int, b: int = 0, c: int = 0) -> int: ...

@final
class Kernel:
    engine: Final[Engine]
    rotors: Final[int]
    effects: Final[int]
    kind: Final[int]
    work: Final[int]
    is_exact: Final[bool]
    due: int
    def load(self, path: bytes) -> None: ...

@final
class Format:
    engine: Engine
    rotors: int
    size: int
    crash_index: int
    stored_size: int
    effects: int
    compensated: bool
    has_memory: bool
    names: tuple[str, ...]
    def __new__(cls, scalar: str, rotors: int, effects: int, units: ArrayLike) -> Format: ...
    fields: Final[dict[str, Any]]
    state_units: Final[Floats]
    def from_vector(self, vector: Floats) -> State: ...
    def from_bits(
        self, bits: Bits, clock: Any = ..., queue: Any = None, queue_dt: float = 0
    ) -> State: ...
    def adopt(self, state: State) -> State | None: ...

@final
class State:
    _format: Format
    position: Final[Floats]
    velocity: Final[Floats]
    attitude: Final[Floats]
    body_rates: Final[Floats]
    rotor_speeds: Final[Floats]
    energy_used: Final[float]
    vector: Final[Floats]
    scalar: Final[str]
    crash: Final[str | None]
    _history: Final[tuple[tuple[int, int], tuple[tuple[int, ...], ...] | None, float]]
    bits: Final[Bits]
    _stored: Final[Bits]
    def replace(self, **fields: ArrayLike) -> State: ...

@final
class Scenery:
    source: object
    def __new__(
        cls,
        engine: Engine,
        numbers: Bits,
        boxes: int,
        water: int,
        gusts: Bits,
        is_turbulent: bool,
        seed: int,
        trees: tuple[Floats | None, Floats | None] = ...,
    ) -> Scenery: ...

class Stepper:
    _format: Format
    limits: Any
    def __init__(
        self,
        form: Format,
        effects: int,
        constants: Bits,
        extras: Bits,
        wind: Bits,
        scenery: Scenery | None,
        limits: Any,
    ) -> None: ...
    def step(
        self,
        state: State,
        command: ArrayLike,
        dt: float,
        steps: int = 1,
        *,
        kind: str = "speed",
        voltage: float | None = None,
    ) -> State: ...
    def _rollout(
        self,
        state: State,
        commands: ArrayLike,
        dt: float,
        kind: str = "speed",
        voltage: ArrayLike | None = None,
        observes: bool = False,
    ) -> tuple[Floats, State]: ...
    def _observe(self, state: State) -> Floats: ...
    def _derivative(
        self, state: State, command: ArrayLike, kind: str, voltage: float | None
    ) -> Floats: ...
    def _hover_command(self, state: State) -> Floats: ...
    def _mix(self, wrench: Floats, state: State | None) -> tuple[Floats, Floats, int]: ...
    def _broken_invariant(self, state: State) -> int: ...

@final
class Fleet:
    def __new__(
        cls,
        engine: Engine,
        count: int,
        rotors: int,
        effects: int,
        constants: Bits,
        extras: Bits | None,
        wind: Bits,
        states: Bits,
        scenery: Scenery | None,
        clocks: Bits | None,
        queues: Bits | None,
        delays: Bits | None,
    ) -> Fleet: ...
    def step(
        self,
        commands: ArrayLike,
        dt: float,
        steps: int,
        threads: int,
        kind: str,
        voltages: Floats | None,
    ) -> bool: ...
    def set_rate_loops(self, gains: Bits, loops: Bits) -> None: ...
    def set_nominal(self, constants: Bits, extras: Bits, speed_ratios: Bits | None) -> None: ...
    def set_delays(self, rows: Bits, delays: Bits) -> bool: ...
    def step_through(
        self,
        commands: Any,
        dt: float,
        steps: int,
        threads: int,
        kind: str,
        voltages: Floats | None,
        units: Floats,
    ) -> Floats | None: ...
    def columns(self, start: int, stop: int, units: Floats) -> Floats: ...
    def own_kernel(self, kind: int) -> Kernel: ...
    def valid(self) -> Booleans: ...
    def observe(self, out: Bits) -> None: ...

RECORD_FIELDS: dict[str, list[tuple[str, str]]]
TASK_TYPES: dict[str, int]
PAUSED: int
FULL: int
DIVERGED: int
BAD_INPUT: int

def mean_wing_load(wing: Floats, amplitude: float, pace: float, motion: Floats) -> Floats: ...
def rollout_bits(limits: Floats, dt: float, vectors: Floats, winds: Floats) -> Bits: ...

@final
class Runner:
    def __new__(
        cls,
        memory: Any,
        block: Floats,
        plants: list[tuple[Stepper, int]],
        laws: list[CompiledLaw] = ...,
    ) -> Runner: ...
    def start(self) -> None: ...
    def run(self, last: int) -> int: ...
    def observe(self) -> None: ...
    def refit(self, plant: int) -> None: ...

LOOP_SIZE: int

def tune(parameters: Floats, rotors: int, settings: Floats) -> tuple[Floats, Floats, Bits]: ...

@final
class Replay:
    def __new__(
        cls,
        model: Stepper,
        states: Floats,
        commands: Floats,
        kind: str,
        voltages: Floats | None,
        winds: Floats | None,
        dt: float,
        substeps: int,
    ) -> Replay: ...
    def follow(self) -> Floats: ...
    def predict(self, start: int, marks: int, stride: int) -> Floats: ...

class Instrument(str): ...

def announce_crashes() -> None: ...

@final
class CompiledLaw:
    memory_bytes: int
    leads: bool
    rate: float
    settings: list[tuple[str, str, str, list[float]]]
    signals: list[tuple[str, str, str, list[float]]]
    def __new__(cls, path: bytes) -> CompiledLaw: ...

@final
class Controller:
    def __new__(
        cls,
        model: Stepper,
        gains: Bits,
        times: Bits,
        starts_in_flight: bool,
        law: tuple[CompiledLaw, Bits, Bits] | None = None,
        parts: Sequence[tuple[Stepper, Bits]] = (),
    ) -> Controller: ...
    def take_state_of(self, other: Controller) -> None: ...
    def set_path(self, route: Bits, segments: Bits) -> None: ...
    def tick(self, fresh: int, request: int, inputs: Floats) -> tuple[tuple[int, ...], Floats]: ...

TAPE_OPERATIONS: tuple[str, ...]

def record_tape(
    function: str, rotors: int, effects: int, engine: Engine
) -> list[tuple[str, tuple[int, ...], Any]]: ...

@final
class Reference:
    def __init__(self, gains: Floats, start: Floats) -> None: ...
    def follow(self, route: Bits, segments: Bits) -> None: ...
    def advance(self, ticks: int) -> tuple[Floats, bool]: ...

def linearize(
    model: Stepper,
    states: Floats,
    clocks: Bits,
    commands: Floats,
    kind: str,
    voltages: Floats | None,
    dt: float,
    steps: Bits | None,
    attitude_as_error: bool,
    has_contact: bool,
) -> tuple[Floats, Floats, Floats]: ...
def view_from_on_board(
    states: Bits,
    crash_index: int,
    targets: Bits,
    past: Bits,
    keys: Bits,
    steps: Bits,
    names: Bits,
    per_hover: Bits,
    noise: Bits | None,
    bound: float,
    spare: int,
) -> tuple[Bits, Bits]: ...
def commands_for_actions(actions: Bits, ranges: Bits, past: Bits) -> Bits | None: ...
def choose_kicks(keys: Bits, steps: Bits, chance: float) -> tuple[Bits, Floats]: ...
def put_rows(blocks: Bits, rows: Bits, values: Bits) -> bool: ...
def cast_pictures(words: Floats, camera: int, height: int, width: int) -> tuple[Bits, Bits]: ...
