# The calls of `Model` that cross into C. `step` is whole here, since its overhead is its speed.

cdef enum:
    STEPS_WITH_THE_GIL = 16  # fewer are over before another thread could use it
    STEPS_BETWEEN_SIGNAL_CHECKS = 1024


cdef struct Call:  # a fleet of one, with the values that it points to
    core.qc_fleet fleet
    core.qc_order order
    double command[MAX_COMMAND]
    double voltage
    int delay


cdef class Stepper:
    """`limits` is the `Limits` of one vehicle, which words what is refused here."""

    cdef readonly Format _format
    cdef readonly object limits
    cdef core.qc_fleet fleet
    cdef tuple kept
    cdef Kernel kernel  # for the last kind of command
    cdef double max_dt, delay
    cdef double per_unit[4]
    cdef double low[4][MAX_COMMAND]
    cdef double high[4][MAX_COMMAND]
    cdef bint usable[4]

    def __init__(self, Format form not None, unsigned effects, constants, extras, wind,
                 Scenery scenery, limits):
        cdef Stepper ready = Stepper.__new__(Stepper)
        ready.take_limits(form, limits)
        ready.kept = (np.array(constants), np.array(extras), np.array(wind), scenery)
        if effects & LAYOUT != form.effects:
            raise ValueError("the effects do not match the state's format")
        cdef core.qc_fleet *fleet = &ready.fleet
        fleet.count, fleet.rotors, fleet.effects = 1, form.rotors, effects
        fleet.constants.first = form.engine.bits_of(ready.kept[0], constant_count(form.rotors))
        fleet.extras.first = form.engine.bits_of(ready.kept[1], extra_count(form.rotors))
        fleet.wind.first = form.engine.bits_of(ready.kept[2], 3)
        attach_scenery(fleet, scenery, form.engine)

        # No Python runs from here on, so no other thread sees a model half made or remade.
        if self._format is not None:
            raise TypeError("a Model cannot be changed once it is made")
        self.fleet, self.kept, self.limits = ready.fleet, ready.kept, limits
        self.max_dt, self.delay = ready.max_dt, ready.delay
        memcpy(self.per_unit, ready.per_unit, sizeof(self.per_unit))
        memcpy(self.low, ready.low, sizeof(self.low))
        memcpy(self.high, ready.high, sizeof(self.high))
        memcpy(self.usable, ready.usable, sizeof(self.usable))
        self._format = form

    cdef take_limits(self, Format form, limits):
        cdef int code, i
        self.max_dt, self.delay = limits.max_dt, limits.delays[0]
        self.per_unit = [form.per_speed_unit, 1, 1 / limits.pulse_unit, 1]
        for kind, code in KINDS.items():
            self.usable[code] = limits.refusal(kind) is None
            lows, highs = (np.resize(edge, MAX_COMMAND) for edge in limits.range_of(kind))
            for i in range(MAX_COMMAND):
                self.low[code & 3][i], self.high[code & 3][i] = lows[i], highs[i]

    cdef inline State own(self, state, Call *call):
        """`state`, as this model stores its own. `call` points at the result, so keep that."""
        if self._format is None:
            raise TypeError("this Model has not been initialised")
        if type(state) is not State:
            raise InputError(
                f"state must be a quadc.State, got {type(state).__name__}. "
                "model.state(vector) makes one from a vector."
            )
        cdef Format form = (<State>state)._format
        if form is not self._format and form.key != self._format.key:
            state = self.adopted(state)
        call.fleet = self.fleet
        call.fleet.states, call.fleet.clocks = (<State>state).data, (<State>state).clock
        return <State>state

    cdef State adopted(self, State state):
        cdef Format form = state._format
        own = self._format.adopt(state)
        if own is None and form.compensated and form.key[:3] == self._format.key[:3]:
            own = self._format.in_own_units(state)
        if own is None:
            scaled = ", scaled otherwise," if str(form) == str(self._format) else ""
            advice = " model.state(state) converts it." if form.size == self._format.size else ""
            raise InputError(
                f"the state is {form}{scaled} but the model is {self._format}.{advice}"
            )
        return own

    cdef inline State valid(self, state, Call *call):
        cdef State own = self.own(state, call)
        if self._format.single.broken_invariant(&call.fleet):
            raise InputError(f"invalid state: {self.violation(state)}")
        return own

    cdef inline int read_kind(self, kind, Call *call) except -1:
        """Returns the command's length."""
        cdef int code = SPEED
        if kind is not SPEED_NAME:
            code = KINDS[arguments.choice("kind of command", kind, KINDS)] & 3
            if not self.usable[code]:
                raise InputError(self.limits.refusal(kind))
        call.order.kind, call.order.commands = code, call.command
        call.order.commands_are_float, call.order.voltages = False, NULL
        call.order.applied = NULL
        return 4 if code == WRENCH else self.fleet.rotors

    cdef inline int read_command(self, command, kind, voltage, bint strict, Call *call) except -1:
        cdef int i, count = self.read_kind(kind, call), code = call.order.kind
        cdef bint is_fine = read_plain_vector(command, count, call.command)
        if is_fine and code != SPEED:
            for i in range(count):
                is_fine &= self.low[code][i] <= call.command[i] <= self.high[code][i]
        if not is_fine:
            checked = self.limits.checked("command", command, kind, (), strict)
            memcpy(call.command, doubles_of(checked, count), count * sizeof(double))
        if self.per_unit[code] != 1:
            for i in range(count):
                call.command[i] *= self.per_unit[code]
        if voltage is not None:
            call.voltage = self.limits.checked_voltage(voltage, kind, ())
            call.order.voltages = &call.voltage
        return 0

    cdef inline State successor(self, State start, dt, Call *call):
        """A copy of `start` for `call` to advance, with a queue that suits `dt`."""
        cdef Format form = self._format
        if PyFloat_CheckExact(dt) and 0 < PyFloat_AS_DOUBLE(dt) <= self.max_dt:
            call.order.dt = PyFloat_AS_DOUBLE(dt)
        else:
            call.order.dt = self.limits.checked_dt(dt)
        cdef State result = form.blank()
        if result.more_room is None:
            memcpy(result.room, start.room, sizeof(result.room))  # a fixed size needs no call
        else:
            memcpy(result.data, start.data, form.nbytes)
        result.clock[0], result.clock[1] = start.clock[0], start.clock[1]
        call.fleet.states, call.fleet.clocks = result.data, result.clock

        call.delay = core.qc_delay_in_steps(self.delay, call.order.dt) if self.delay > 0 else 0
        if call.delay > 0:
            result.queue, result.queue_dt = self.queue_for(start, call), call.order.dt
            call.fleet.queues = form.engine.bits_of(result.queue, call.delay * form.rotors)
            call.fleet.queue_rows, call.fleet.delays = call.delay, &call.delay
        return result

    cdef queue_for(self, State start, Call *call):
        queue = start.queue
        if queue is not None and len(queue) == call.delay and start.queue_dt == call.order.dt:
            return queue.copy()
        speeds = start._stored[None, self._format.slices["rotor_speeds"]]
        old = speeds[:0] if queue is None else queue
        fitted = fitted_queues(old[None], [len(old)], [start.queue_dt], call.delay, call.order.dt,
                               speeds)
        return fitted[0]

    cdef inline core.qc_step_blocks *steps_for(self, int kind, int64_t steps) except NULL:
        if self.kernel is None or self.kernel.kind != kind:
            self.kernel = kernel_for(
                self._format.engine, self.fleet.rotors, self.fleet.effects, kind
            )
        return self.kernel.for_work(steps)

    def step(self, state, command, dt, steps=1, *, kind="speed", voltage=None):
        """The state after holding `command` for `steps` steps of `dt` s.

        `kind` is "speed" (rad/s), "throttle" (0 to 1) or "pulse" (us), one a rotor, or "wrench"
        (thrust and three torques). `voltage` is a measured one, for a throttle. `state` must be
        valid, and is left as it is.
        """
        cdef Call call
        cdef State start = self.valid(state, &call)
        self.read_command(command, kind, voltage, True, &call)
        cdef State result = self.successor(start, dt, &call)
        cdef int64_t left = read_steps(steps)
        cdef core.qc_step_blocks *step_blocks

        while left > STEPS_WITH_THE_GIL:
            call.order.steps = min(left, <int64_t>STEPS_BETWEEN_SIGNAL_CHECKS)
            step_blocks = self.steps_for(call.order.kind, call.order.steps)
            with nogil:
                step_blocks(&call.fleet, &call.order, 0, 1)
            left -= call.order.steps
            PyErr_CheckSignals()
        call.order.steps = left
        self.steps_for(call.order.kind, left)(&call.fleet, &call.order, 0, 1)
        return result

    def _rollout(self, state, commands, dt, kind="speed", voltage=None, bint observes=False):
        """The last state, and a row for every state: its vector, crash code and any observation."""
        cdef Call call
        cdef State result = self.successor(self.valid(state, &call), dt, &call)
        cdef int width = self.read_kind(kind, &call)
        given = self.limits.checked("commands", commands, kind, (None,), True)
        with np.errstate(all="ignore"):
            given = given * self.per_unit[call.order.kind]
        cdef Py_ssize_t row = 0, end, steps = len(given)
        cdef const double *command = doubles_of(given, steps * width)
        cdef const double *volts = NULL
        if voltage is not None:
            voltage = self.limits.checked_voltage(voltage, kind, (steps,))
            volts = doubles_of(voltage, steps)

        cdef Py_ssize_t size = self._format.size + 1 + (self.observed_size() if observes else 0)
        rows = np.empty((steps + 1, size))
        cdef double *out = doubles_of(rows, (steps + 1) * size)
        cdef core.qc_step_blocks *step_blocks
        call.order.steps = 1
        self.record(&call, observes, out)
        while row < steps:
            end = min(steps, row + STEPS_BETWEEN_SIGNAL_CHECKS)
            step_blocks = self.steps_for(call.order.kind, end - row)
            with nogil:
                while row < end:
                    call.order.commands = command + row * width
                    call.order.voltages = volts + row if volts else NULL
                    step_blocks(&call.fleet, &call.order, 0, 1)
                    row += 1
                    self.record(&call, observes, out + row * size)
            PyErr_CheckSignals()
        return rows, result

    cdef inline int observed_size(self) noexcept nogil:
        return core.QC_OBSERVED_BEFORE_MOTORS + self.fleet.rotors

    cdef void record(self, Call *call, bint observes, double *row) noexcept nogil:
        self._format.decode(call.fleet.states, row)
        row[self._format.size] = self._format.crash_in(call.fleet.states)
        if observes:
            self.observe(call, row + self._format.size + 1)

    cdef void observe(self, Call *call, double *values) noexcept nogil:
        cdef double stored[MAX_VECTOR]
        self._format.engine.c.observe(&call.fleet, stored)
        self._format.single.widen(stored, values, self.observed_size())

    def _observe(self, state):
        """The wind, then the electrics."""
        cdef Call call
        cdef double values[MAX_VECTOR]
        state = self.own(state, &call)
        self.observe(&call, values)
        return new_vector(values, self.observed_size())

    def _derivative(self, state, command, kind, voltage):
        cdef Call call
        cdef double rate[MAX_VECTOR]
        cdef int i
        state = self.own(state, &call)
        if self._format.single.broken_invariant(&call.fleet) == 4:
            raise InputError(f"invalid state: {self.violation(state)}")
        self.read_command(command, kind, voltage, False, &call)
        self._format.single.derivative(&call.fleet, &call.order, rate)
        for i in range(self._format.size):
            rate[i] *= self._format.units[i]
        return new_vector(rate, self._format.size)

    def _hover_command(self, state):
        """The speeds that carry the weight at this state's thrust scale."""
        cdef Call call
        cdef double command[MAX_COMMAND]
        state = self.own(state, &call)
        self._format.single.hover_command(&call.fleet, command)
        return new_vector(command, self._format.rotors) / self._format.per_speed_unit

    def _mix(self, wrench, state):
        """The speeds, the wrench achieved, and a bit for each part of it that was given up."""
        cdef double speeds[MAX_COMMAND]
        cdef double achieved[4]
        if self._format is None:
            raise TypeError("this Model has not been initialised")
        cdef Call call
        call.fleet = self.fleet
        if state is not None:
            state = self.own(state, &call)
        gave_up = self._format.single.mix(&call.fleet, doubles_of(wrench, 4), speeds, achieved)
        in_si = new_vector(speeds, self._format.rotors) / self._format.per_speed_unit
        return in_si, new_vector(achieved, 4), gave_up

    def _broken_invariant(self, state):
        cdef Call call
        state = self.own(state, &call)
        return self._format.single.broken_invariant(&call.fleet)


cdef object SPEED_NAME = "speed", ONE = 1  # the defaults, which are recognised by identity


cdef inline int64_t read_steps(steps) except -1:
    if steps is ONE:
        return 1
    if type(steps) is int and 0 <= steps <= 0x3FFFFFFF:
        return steps
    return arguments.whole_number("steps", steps, 0, arguments.MAX_STEPS)
