from libc.stdint cimport int64_t, uint64_t


cdef extern from "engine.h" nogil:
    enum: QC_OBSERVED_BEFORE_MOTORS

    ctypedef struct qc_scenery:
        const void *numbers
        const void *boxes
        const void *water
        const void *gusts
        int box_count, water_count, gust_count, is_turbulent
        uint64_t seed
        const void *box_tree
        const void *water_tree

    ctypedef struct qc_strided:
        const void *first
        size_t stride

    ctypedef struct qc_fleet:
        size_t count
        int rotors
        unsigned effects
        qc_strided constants, extras, wind
        qc_scenery scenery
        void *states
        uint64_t *clocks
        void *queues
        int queue_rows
        const int *delays
        qc_strided rate_gains
        void *rate_loops
        const void *nominal_constants
        const void *nominal_extras
        qc_strided speed_ratios

    ctypedef struct qc_order:
        int kind
        const void *commands
        int commands_are_float
        const double *voltages
        double dt
        int64_t steps
        void *applied

    ctypedef void qc_step_blocks(const qc_fleet *, const qc_order *, size_t, size_t) noexcept nogil

    ctypedef struct qc_reading:
        size_t start, stop
        qc_strided units
        void *rows

    ctypedef struct qc_sequence:
        size_t length, command_stride, reading_stride
        qc_reading reading

    ctypedef struct qc_law_field:
        const char *name
        const char *type
        const char *unit
        double values[5]

    ctypedef struct qc_compiled_law:
        int memory_bytes, signal_count, leads
        double rate
        const qc_law_field *settings
        const qc_law_field *signals

    ctypedef struct qc_part:
        void (*run)(const qc_part *, void *) noexcept nogil
        int rotors
        const void *constants
        const void *extras
        const void *gains
        void *memory

    ctypedef struct qc_controller:
        int rotors
        const void *constants
        const void *extras
        const void *gains
        const void *times
        void *memory
        const void *route
        const void *segments
        const qc_compiled_law *law
        const void *law_settings
        const void *law_tables
        void *law_memory
        qc_part estimator, rate_loop

    ctypedef struct qc_single:
        void narrow(const double *, void *, size_t) noexcept nogil
        void widen(const void *, double *, size_t) noexcept nogil
        void mark_finite(const void *, unsigned char *, size_t) noexcept nogil
        uint64_t operate(int, uint64_t, uint64_t, uint64_t) noexcept nogil
        double trim(const double *, int) noexcept nogil
        void refine(double *) noexcept nogil
        void decode(int, unsigned, const void *, const double *, double *) noexcept nogil
        void derivative(const qc_fleet *, const qc_order *, double *) noexcept nogil
        void hover_command(const qc_fleet *, double *) noexcept nogil
        unsigned mix(const qc_fleet *, const double *, double *, double *) noexcept nogil
        int broken_invariant(const qc_fleet *) noexcept nogil
        void start_in_flight(const qc_controller *) noexcept nogil
        void tick(
            const qc_controller *, unsigned, int, const double *, int64_t *, double *
        ) noexcept nogil
        void (*run_estimator)(const qc_part *, void *) noexcept nogil
        void (*run_rate_loop)(const qc_part *, void *) noexcept nogil
        int moves_origin() noexcept nogil
        size_t stack_bytes, estimator_bytes, route_bytes, segment_bytes

    ctypedef struct qc_engine:
        const char *scalar
        const char *instruction_set
        int lanes, scalar_bytes, is_software
        double (*epsilon)() noexcept nogil
        qc_step_blocks *step_blocks
        void read_vectors(const qc_fleet *, const qc_reading *, size_t, size_t) noexcept nogil
        void mark_valid(const qc_fleet *, unsigned char *) noexcept nogil
        void observe(const qc_fleet *, void *) noexcept nogil
        int commands_are_finite(const qc_order *, size_t) noexcept nogil
        const qc_single *single

    const char qc_recipes[]

    void qc_step_fleet(const qc_engine *, qc_step_blocks *, const qc_fleet *, const qc_order *,
                       const qc_sequence *, int)


cdef extern from "vehicle.h" nogil:
    ctypedef struct qc_field:
        const char *name
        const char *components
        const char *meaning
        int count

    ctypedef struct qc_outline:
        unsigned effects, zero_terms, controllable
        double longest_timestep

    ctypedef struct qc_counts:
        size_t parameters, constants, extras

    const qc_field qc_tables[]
    const int qc_max_rotors, qc_remainder_gain

    int qc_vector_size(int, unsigned)
    int qc_memory_index(int, unsigned)
    int qc_stored_size(int, unsigned)
    int qc_delay_in_steps(double, double)
    void qc_fit_queue(void *, int, int, double, int, double, const void *)
    void qc_step_weights(double, bint, double *)
    double qc_cell_voltage(double)
    const char *qc_bad_parameter(const double *, int)
    double qc_longest_prediction(const double *, int)
    double qc_speed_for_thrust(const double *, int, int, double)
    ctypedef struct qc_stack_counts:
        int settings, rate_gains, gains, times, onboard_loop, inputs, outputs

    const qc_stack_counts qc_stack_sizes

    void qc_tune(const double *, int, double *, double *, int *)
    const int qc_reference_bytes
    int qc_preview(const double *, void *, const void *, const void *, bint, int, double *)
    qc_counts qc_counts_for(int)
    void qc_choose_units(const double *, int, int, double *)
    qc_outline qc_prepare(const double *, int, const double *, double *, double *, double *)


cdef extern from "runner/runner.h" nogil:
    enum: QC_PAUSED, QC_FULL, QC_DIVERGED, QC_BAD_INPUT, QC_MAX_ENGINES

    ctypedef struct qc_plant:
        const qc_engine *engine
        double *memory
        void *record
        qc_fleet fleet
        qc_step_blocks *exact
        unsigned exact_effects
        int exact_kind

    ctypedef struct qc_runner:
        double *memory
        double *block
        qc_plant *plants
        int plant_count
        const qc_engine *engines[QC_MAX_ENGINES]
        const qc_compiled_law **laws

    ctypedef struct qc_record_field:
        const char *kind
        const char *name

    const qc_record_field qc_record_fields[]
    const char *const qc_task_names[]

    void qc_start(qc_runner *)
    int64_t qc_step_of(const qc_runner *)
    int qc_kind_of(const qc_plant *)
    int qc_run(qc_runner *, int64_t)
    void qc_cast_picture(const double *, size_t, int, int, unsigned char *, float *)
    void qc_observe(qc_runner *)
    void qc_refit(qc_runner *, int)
    void qc_mean_wing_load(const double *, double, double, const double *, double *)
    void qc_rollout_bits(const double *, int, double, const double *, const double *, size_t,
                         int64_t *)
