from simdgym.v1 import kernel_pb2 as _kernel_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Action(_message.Message):
    __slots__ = ["factors", "index"]
    FACTORS_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    factors: Factors
    index: int
    def __init__(self, index: _Optional[int] = ..., factors: _Optional[_Union[Factors, _Mapping]] = ...) -> None: ...

class ActionSpace(_message.Message):
    __slots__ = ["actions", "index_of_parts", "name", "parts", "transformations"]
    class Condition(_message.Message):
        __slots__ = ["at_least"]
        class AtLeastEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: int
            def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
        AT_LEAST_FIELD_NUMBER: _ClassVar[int]
        at_least: _containers.ScalarMap[str, int]
        def __init__(self, at_least: _Optional[_Mapping[str, int]] = ...) -> None: ...
    class Entry(_message.Message):
        __slots__ = ["factors", "followed_if", "reorders_if"]
        FACTORS_FIELD_NUMBER: _ClassVar[int]
        FOLLOWED_IF_FIELD_NUMBER: _ClassVar[int]
        REORDERS_IF_FIELD_NUMBER: _ClassVar[int]
        factors: Factors
        followed_if: ActionSpace.Condition
        reorders_if: ActionSpace.Condition
        def __init__(self, factors: _Optional[_Union[Factors, _Mapping]] = ..., followed_if: _Optional[_Union[ActionSpace.Condition, _Mapping]] = ..., reorders_if: _Optional[_Union[ActionSpace.Condition, _Mapping]] = ...) -> None: ...
    class Part(_message.Message):
        __slots__ = ["name", "values"]
        NAME_FIELD_NUMBER: _ClassVar[int]
        VALUES_FIELD_NUMBER: _ClassVar[int]
        name: str
        values: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, name: _Optional[str] = ..., values: _Optional[_Iterable[int]] = ...) -> None: ...
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    INDEX_OF_PARTS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    TRANSFORMATIONS_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedCompositeFieldContainer[ActionSpace.Entry]
    index_of_parts: _containers.RepeatedScalarFieldContainer[int]
    name: str
    parts: _containers.RepeatedCompositeFieldContainer[ActionSpace.Part]
    transformations: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., parts: _Optional[_Iterable[_Union[ActionSpace.Part, _Mapping]]] = ..., actions: _Optional[_Iterable[_Union[ActionSpace.Entry, _Mapping]]] = ..., index_of_parts: _Optional[_Iterable[int]] = ..., transformations: _Optional[_Iterable[str]] = ...) -> None: ...

class Cursor(_message.Message):
    __slots__ = ["nest", "position", "stage"]
    class Stage(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    NEST_FIELD_NUMBER: _ClassVar[int]
    NEW_LOOPS: Cursor.Stage
    OLD_LOOPS: Cursor.Stage
    OVER: Cursor.Stage
    POSITION_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    TRANSFORMING: Cursor.Stage
    nest: int
    position: int
    stage: Cursor.Stage
    def __init__(self, stage: _Optional[_Union[Cursor.Stage, str]] = ..., nest: _Optional[int] = ..., position: _Optional[int] = ...) -> None: ...

class Decision(_message.Message):
    __slots__ = ["factors", "loop"]
    FACTORS_FIELD_NUMBER: _ClassVar[int]
    LOOP_FIELD_NUMBER: _ClassVar[int]
    factors: Factors
    loop: int
    def __init__(self, loop: _Optional[int] = ..., factors: _Optional[_Union[Factors, _Mapping]] = ...) -> None: ...

class Episode(_message.Message):
    __slots__ = ["decisions", "done", "kernel_id", "next_loops", "progress", "schedule", "settings", "total_reward"]
    DECISIONS_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    KERNEL_ID_FIELD_NUMBER: _ClassVar[int]
    NEXT_LOOPS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    SCHEDULE_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_REWARD_FIELD_NUMBER: _ClassVar[int]
    decisions: _containers.RepeatedCompositeFieldContainer[Decision]
    done: bool
    kernel_id: str
    next_loops: _containers.RepeatedScalarFieldContainer[int]
    progress: Progress
    schedule: str
    settings: Settings
    total_reward: float
    def __init__(self, kernel_id: _Optional[str] = ..., settings: _Optional[_Union[Settings, _Mapping]] = ..., decisions: _Optional[_Iterable[_Union[Decision, _Mapping]]] = ..., total_reward: _Optional[float] = ..., done: bool = ..., next_loops: _Optional[_Iterable[int]] = ..., schedule: _Optional[str] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...

class Factors(_message.Message):
    __slots__ = ["distribute", "fold_tail", "interleave", "unroll", "width"]
    DISTRIBUTE_FIELD_NUMBER: _ClassVar[int]
    FOLD_TAIL_FIELD_NUMBER: _ClassVar[int]
    INTERLEAVE_FIELD_NUMBER: _ClassVar[int]
    UNROLL_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    distribute: bool
    fold_tail: bool
    interleave: int
    unroll: int
    width: int
    def __init__(self, width: _Optional[int] = ..., interleave: _Optional[int] = ..., unroll: _Optional[int] = ..., fold_tail: bool = ..., distribute: bool = ...) -> None: ...

class Focus(_message.Message):
    __slots__ = ["carries_dependence", "choices", "guessed_cycles", "levels", "line"]
    class Choice(_message.Message):
        __slots__ = ["refusal", "step"]
        REFUSAL_FIELD_NUMBER: _ClassVar[int]
        STEP_FIELD_NUMBER: _ClassVar[int]
        refusal: str
        step: str
        def __init__(self, step: _Optional[str] = ..., refusal: _Optional[str] = ...) -> None: ...
    class Level(_message.Message):
        __slots__ = ["children", "is_tile", "is_tiled", "jam", "name", "reads", "writes"]
        CHILDREN_FIELD_NUMBER: _ClassVar[int]
        IS_TILED_FIELD_NUMBER: _ClassVar[int]
        IS_TILE_FIELD_NUMBER: _ClassVar[int]
        JAM_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        READS_FIELD_NUMBER: _ClassVar[int]
        WRITES_FIELD_NUMBER: _ClassVar[int]
        children: int
        is_tile: bool
        is_tiled: bool
        jam: int
        name: str
        reads: Focus.Strides
        writes: Focus.Strides
        def __init__(self, name: _Optional[str] = ..., jam: _Optional[int] = ..., is_tile: bool = ..., is_tiled: bool = ..., children: _Optional[int] = ..., reads: _Optional[_Union[Focus.Strides, _Mapping]] = ..., writes: _Optional[_Union[Focus.Strides, _Mapping]] = ...) -> None: ...
    class Strides(_message.Message):
        __slots__ = ["invariant", "other", "unit"]
        INVARIANT_FIELD_NUMBER: _ClassVar[int]
        OTHER_FIELD_NUMBER: _ClassVar[int]
        UNIT_FIELD_NUMBER: _ClassVar[int]
        invariant: int
        other: int
        unit: int
        def __init__(self, invariant: _Optional[int] = ..., unit: _Optional[int] = ..., other: _Optional[int] = ...) -> None: ...
    CARRIES_DEPENDENCE_FIELD_NUMBER: _ClassVar[int]
    CHOICES_FIELD_NUMBER: _ClassVar[int]
    GUESSED_CYCLES_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    carries_dependence: bool
    choices: _containers.RepeatedCompositeFieldContainer[Focus.Choice]
    guessed_cycles: float
    levels: _containers.RepeatedCompositeFieldContainer[Focus.Level]
    line: int
    def __init__(self, choices: _Optional[_Iterable[_Union[Focus.Choice, _Mapping]]] = ..., levels: _Optional[_Iterable[_Union[Focus.Level, _Mapping]]] = ..., carries_dependence: bool = ..., guessed_cycles: _Optional[float] = ..., line: _Optional[int] = ...) -> None: ...

class LoopCode(_message.Message):
    __slots__ = ["around", "main", "rest"]
    class Pass(_message.Message):
        __slots__ = ["branches", "chain_cycles", "instructions", "iterations", "loads", "spills", "stores", "unit_decicycles"]
        BRANCHES_FIELD_NUMBER: _ClassVar[int]
        CHAIN_CYCLES_FIELD_NUMBER: _ClassVar[int]
        INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
        ITERATIONS_FIELD_NUMBER: _ClassVar[int]
        LOADS_FIELD_NUMBER: _ClassVar[int]
        SPILLS_FIELD_NUMBER: _ClassVar[int]
        STORES_FIELD_NUMBER: _ClassVar[int]
        UNIT_DECICYCLES_FIELD_NUMBER: _ClassVar[int]
        branches: int
        chain_cycles: int
        instructions: int
        iterations: int
        loads: int
        spills: int
        stores: int
        unit_decicycles: int
        def __init__(self, iterations: _Optional[int] = ..., instructions: _Optional[int] = ..., unit_decicycles: _Optional[int] = ..., chain_cycles: _Optional[int] = ..., loads: _Optional[int] = ..., stores: _Optional[int] = ..., spills: _Optional[int] = ..., branches: _Optional[int] = ...) -> None: ...
    AROUND_FIELD_NUMBER: _ClassVar[int]
    MAIN_FIELD_NUMBER: _ClassVar[int]
    REST_FIELD_NUMBER: _ClassVar[int]
    around: LoopCode.Pass
    main: LoopCode.Pass
    rest: LoopCode.Pass
    def __init__(self, main: _Optional[_Union[LoopCode.Pass, _Mapping]] = ..., rest: _Optional[_Union[LoopCode.Pass, _Mapping]] = ..., around: _Optional[_Union[LoopCode.Pass, _Mapping]] = ...) -> None: ...

class LoopResult(_message.Message):
    __slots__ = ["applied", "index", "line", "reason", "reorders_fp", "replaced", "requested", "warning"]
    APPLIED_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    REORDERS_FP_FIELD_NUMBER: _ClassVar[int]
    REPLACED_FIELD_NUMBER: _ClassVar[int]
    REQUESTED_FIELD_NUMBER: _ClassVar[int]
    WARNING_FIELD_NUMBER: _ClassVar[int]
    applied: Factors
    index: int
    line: int
    reason: str
    reorders_fp: bool
    replaced: bool
    requested: Factors
    warning: str
    def __init__(self, index: _Optional[int] = ..., line: _Optional[int] = ..., requested: _Optional[_Union[Factors, _Mapping]] = ..., applied: _Optional[_Union[Factors, _Mapping]] = ..., reason: _Optional[str] = ..., reorders_fp: bool = ..., warning: _Optional[str] = ..., replaced: bool = ...) -> None: ...

class MeasureSettings(_message.Message):
    __slots__ = ["budget_ms", "precision", "processes", "time_identical_code", "wait_seconds"]
    BUDGET_MS_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    PROCESSES_FIELD_NUMBER: _ClassVar[int]
    TIME_IDENTICAL_CODE_FIELD_NUMBER: _ClassVar[int]
    WAIT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    budget_ms: float
    precision: float
    processes: int
    time_identical_code: bool
    wait_seconds: float
    def __init__(self, wait_seconds: _Optional[float] = ..., precision: _Optional[float] = ..., budget_ms: _Optional[float] = ..., processes: _Optional[int] = ..., time_identical_code: bool = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ["cursor", "steps_left", "transformations"]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    STEPS_LEFT_FIELD_NUMBER: _ClassVar[int]
    TRANSFORMATIONS_FIELD_NUMBER: _ClassVar[int]
    cursor: Cursor
    steps_left: int
    transformations: str
    def __init__(self, cursor: _Optional[_Union[Cursor, _Mapping]] = ..., steps_left: _Optional[int] = ..., transformations: _Optional[str] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ["assembly", "assumes_no_overlap", "baseline_ns", "code_id", "code_size", "compile_ms", "detail", "inputs_checked", "loop_code", "loops", "new_loops", "origin", "outcome", "quiet", "remarks", "reorders_fp", "reward", "sample_count", "samples", "speedup", "speedup_high", "speedup_low", "times", "unreached_branches", "variant_ns"]
    class Origin(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    ASSEMBLY_FIELD_NUMBER: _ClassVar[int]
    ASSUMES_NO_OVERLAP_FIELD_NUMBER: _ClassVar[int]
    BASELINE_NS_FIELD_NUMBER: _ClassVar[int]
    CODE_ID_FIELD_NUMBER: _ClassVar[int]
    CODE_SIZE_FIELD_NUMBER: _ClassVar[int]
    COMPILE_FAILED: Result.Outcome
    COMPILE_MS_FIELD_NUMBER: _ClassVar[int]
    CRASHED: Result.Outcome
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    INPUTS_CHECKED_FIELD_NUMBER: _ClassVar[int]
    LOOPS_FIELD_NUMBER: _ClassVar[int]
    LOOP_CODE_FIELD_NUMBER: _ClassVar[int]
    MEASURED: Result.Origin
    NEW_LOOPS_FIELD_NUMBER: _ClassVar[int]
    OK: Result.Outcome
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_UNSPECIFIED: Result.Origin
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_UNSPECIFIED: Result.Outcome
    QUIET_FIELD_NUMBER: _ClassVar[int]
    REFUSED: Result.Outcome
    REMARKS_FIELD_NUMBER: _ClassVar[int]
    REORDERS_FP_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    SAME_AS_BASELINE: Result.Origin
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_COUNT_FIELD_NUMBER: _ClassVar[int]
    SPEEDUP_FIELD_NUMBER: _ClassVar[int]
    SPEEDUP_HIGH_FIELD_NUMBER: _ClassVar[int]
    SPEEDUP_LOW_FIELD_NUMBER: _ClassVar[int]
    STORED: Result.Origin
    TIMED_OUT: Result.Outcome
    TIMES_FIELD_NUMBER: _ClassVar[int]
    UNREACHED_BRANCHES_FIELD_NUMBER: _ClassVar[int]
    VARIANT_NS_FIELD_NUMBER: _ClassVar[int]
    WRONG_OUTPUT: Result.Outcome
    assembly: str
    assumes_no_overlap: bool
    baseline_ns: float
    code_id: str
    code_size: int
    compile_ms: float
    detail: str
    inputs_checked: int
    loop_code: _containers.RepeatedCompositeFieldContainer[LoopCode]
    loops: _containers.RepeatedCompositeFieldContainer[LoopResult]
    new_loops: _containers.RepeatedCompositeFieldContainer[LoopResult]
    origin: Result.Origin
    outcome: Result.Outcome
    quiet: bool
    remarks: _containers.RepeatedScalarFieldContainer[str]
    reorders_fp: bool
    reward: float
    sample_count: int
    samples: _containers.RepeatedCompositeFieldContainer[Sample]
    speedup: float
    speedup_high: float
    speedup_low: float
    times: StepTimes
    unreached_branches: _containers.RepeatedScalarFieldContainer[str]
    variant_ns: float
    def __init__(self, outcome: _Optional[_Union[Result.Outcome, str]] = ..., detail: _Optional[str] = ..., reward: _Optional[float] = ..., speedup: _Optional[float] = ..., speedup_low: _Optional[float] = ..., speedup_high: _Optional[float] = ..., baseline_ns: _Optional[float] = ..., variant_ns: _Optional[float] = ..., sample_count: _Optional[int] = ..., origin: _Optional[_Union[Result.Origin, str]] = ..., quiet: bool = ..., reorders_fp: bool = ..., loops: _Optional[_Iterable[_Union[LoopResult, _Mapping]]] = ..., samples: _Optional[_Iterable[_Union[Sample, _Mapping]]] = ..., times: _Optional[_Union[StepTimes, _Mapping]] = ..., code_id: _Optional[str] = ..., code_size: _Optional[int] = ..., compile_ms: _Optional[float] = ..., assembly: _Optional[str] = ..., remarks: _Optional[_Iterable[str]] = ..., new_loops: _Optional[_Iterable[_Union[LoopResult, _Mapping]]] = ..., inputs_checked: _Optional[int] = ..., assumes_no_overlap: bool = ..., unreached_branches: _Optional[_Iterable[str]] = ..., loop_code: _Optional[_Iterable[_Union[LoopCode, _Mapping]]] = ...) -> None: ...

class Sample(_message.Message):
    __slots__ = ["baseline_ns", "probe", "throttle", "used", "variant_ns"]
    BASELINE_NS_FIELD_NUMBER: _ClassVar[int]
    PROBE_FIELD_NUMBER: _ClassVar[int]
    THROTTLE_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    VARIANT_NS_FIELD_NUMBER: _ClassVar[int]
    baseline_ns: float
    probe: float
    throttle: float
    used: bool
    variant_ns: float
    def __init__(self, baseline_ns: _Optional[float] = ..., variant_ns: _Optional[float] = ..., probe: _Optional[float] = ..., used: bool = ..., throttle: _Optional[float] = ...) -> None: ...

class Settings(_message.Message):
    __slots__ = ["compile", "grid", "loop", "measure", "mode", "penalty", "reward_at_end"]
    class Grid(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class Mode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    COMPILE_FIELD_NUMBER: _ClassVar[int]
    FULL: Settings.Grid
    GRID_FIELD_NUMBER: _ClassVar[int]
    KERNEL: Settings.Mode
    LOOP: Settings.Mode
    LOOP_FIELD_NUMBER: _ClassVar[int]
    MEASURE_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    PAPER: Settings.Grid
    PENALTY_FIELD_NUMBER: _ClassVar[int]
    REWARD_AT_END_FIELD_NUMBER: _ClassVar[int]
    SEQUENTIAL: Settings.Mode
    TRANSFORM: Settings.Mode
    WIDE: Settings.Grid
    compile: _kernel_pb2.CompileSettings
    grid: Settings.Grid
    loop: int
    measure: MeasureSettings
    mode: Settings.Mode
    penalty: float
    reward_at_end: bool
    def __init__(self, mode: _Optional[_Union[Settings.Mode, str]] = ..., loop: _Optional[int] = ..., grid: _Optional[_Union[Settings.Grid, str]] = ..., compile: _Optional[_Union[_kernel_pb2.CompileSettings, _Mapping]] = ..., measure: _Optional[_Union[MeasureSettings, _Mapping]] = ..., penalty: _Optional[float] = ..., reward_at_end: bool = ...) -> None: ...

class StepTimes(_message.Message):
    __slots__ = ["compile_ms", "measure_ms", "prepare_ms", "verify_ms"]
    COMPILE_MS_FIELD_NUMBER: _ClassVar[int]
    MEASURE_MS_FIELD_NUMBER: _ClassVar[int]
    PREPARE_MS_FIELD_NUMBER: _ClassVar[int]
    VERIFY_MS_FIELD_NUMBER: _ClassVar[int]
    compile_ms: float
    measure_ms: float
    prepare_ms: float
    verify_ms: float
    def __init__(self, prepare_ms: _Optional[float] = ..., compile_ms: _Optional[float] = ..., verify_ms: _Optional[float] = ..., measure_ms: _Optional[float] = ...) -> None: ...

class Variant(_message.Message):
    __slots__ = ["hints", "rewrite", "schedule"]
    HINTS_FIELD_NUMBER: _ClassVar[int]
    REWRITE_FIELD_NUMBER: _ClassVar[int]
    SCHEDULE_FIELD_NUMBER: _ClassVar[int]
    hints: _containers.RepeatedCompositeFieldContainer[Decision]
    rewrite: bytes
    schedule: str
    def __init__(self, hints: _Optional[_Iterable[_Union[Decision, _Mapping]]] = ..., schedule: _Optional[str] = ..., rewrite: _Optional[bytes] = ...) -> None: ...
