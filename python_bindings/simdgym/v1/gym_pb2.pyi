from simdgym.v1 import episode_pb2 as _episode_pb2
from simdgym.v1 import features_pb2 as _features_pb2
from simdgym.v1 import graph_pb2 as _graph_pb2
from simdgym.v1 import kernel_pb2 as _kernel_pb2
from simdgym.v1 import syntax_pb2 as _syntax_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AddKernelRequest(_message.Message):
    __slots__ = ["bundle", "sent", "source"]
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    SENT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    bundle: _kernel_pb2.Bundle
    sent: SentFiles
    source: _kernel_pb2.KernelSource
    def __init__(self, source: _Optional[_Union[_kernel_pb2.KernelSource, _Mapping]] = ..., sent: _Optional[_Union[SentFiles, _Mapping]] = ..., bundle: _Optional[_Union[_kernel_pb2.Bundle, _Mapping]] = ...) -> None: ...

class AddKernelResponse(_message.Message):
    __slots__ = ["input_summary", "kernel", "needed_files", "notes"]
    INPUT_SUMMARY_FIELD_NUMBER: _ClassVar[int]
    KERNEL_FIELD_NUMBER: _ClassVar[int]
    NEEDED_FILES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    input_summary: str
    kernel: _kernel_pb2.Kernel
    needed_files: _containers.RepeatedScalarFieldContainer[str]
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, kernel: _Optional[_Union[_kernel_pb2.Kernel, _Mapping]] = ..., needed_files: _Optional[_Iterable[str]] = ..., notes: _Optional[_Iterable[str]] = ..., input_summary: _Optional[str] = ...) -> None: ...

class Candidate(_message.Message):
    __slots__ = ["factors", "loops"]
    FACTORS_FIELD_NUMBER: _ClassVar[int]
    LOOPS_FIELD_NUMBER: _ClassVar[int]
    factors: _episode_pb2.Factors
    loops: _containers.RepeatedCompositeFieldContainer[_episode_pb2.LoopCode]
    def __init__(self, factors: _Optional[_Union[_episode_pb2.Factors, _Mapping]] = ..., loops: _Optional[_Iterable[_Union[_episode_pb2.LoopCode, _Mapping]]] = ...) -> None: ...

class DescribeActionsRequest(_message.Message):
    __slots__ = ["grid", "mode"]
    GRID_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    grid: _episode_pb2.Settings.Grid
    mode: _episode_pb2.Settings.Mode
    def __init__(self, grid: _Optional[_Union[_episode_pb2.Settings.Grid, str]] = ..., mode: _Optional[_Union[_episode_pb2.Settings.Mode, str]] = ...) -> None: ...

class ErrorDetails(_message.Message):
    __slots__ = ["candidates"]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    candidates: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, candidates: _Optional[_Iterable[str]] = ...) -> None: ...

class EvaluateBatchRequest(_message.Message):
    __slots__ = ["requests"]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    requests: _containers.RepeatedCompositeFieldContainer[EvaluateRequest]
    def __init__(self, requests: _Optional[_Iterable[_Union[EvaluateRequest, _Mapping]]] = ...) -> None: ...

class EvaluateBatchResponse(_message.Message):
    __slots__ = ["items"]
    class Item(_message.Message):
        __slots__ = ["error_code", "error_message", "index", "response"]
        ERROR_CODE_FIELD_NUMBER: _ClassVar[int]
        ERROR_MESSAGE_FIELD_NUMBER: _ClassVar[int]
        INDEX_FIELD_NUMBER: _ClassVar[int]
        RESPONSE_FIELD_NUMBER: _ClassVar[int]
        error_code: int
        error_message: str
        index: int
        response: _episode_pb2.Result
        def __init__(self, index: _Optional[int] = ..., response: _Optional[_Union[_episode_pb2.Result, _Mapping]] = ..., error_code: _Optional[int] = ..., error_message: _Optional[str] = ...) -> None: ...
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[EvaluateBatchResponse.Item]
    def __init__(self, items: _Optional[_Iterable[_Union[EvaluateBatchResponse.Item, _Mapping]]] = ...) -> None: ...

class EvaluateRequest(_message.Message):
    __slots__ = ["assembly", "compile", "fresh", "kernel", "measure", "penalty", "remarks", "samples", "variant"]
    ASSEMBLY_FIELD_NUMBER: _ClassVar[int]
    COMPILE_FIELD_NUMBER: _ClassVar[int]
    FRESH_FIELD_NUMBER: _ClassVar[int]
    KERNEL_FIELD_NUMBER: _ClassVar[int]
    MEASURE_FIELD_NUMBER: _ClassVar[int]
    PENALTY_FIELD_NUMBER: _ClassVar[int]
    REMARKS_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    VARIANT_FIELD_NUMBER: _ClassVar[int]
    assembly: bool
    compile: _kernel_pb2.CompileSettings
    fresh: bool
    kernel: str
    measure: _episode_pb2.MeasureSettings
    penalty: float
    remarks: bool
    samples: bool
    variant: _episode_pb2.Variant
    def __init__(self, kernel: _Optional[str] = ..., variant: _Optional[_Union[_episode_pb2.Variant, _Mapping]] = ..., compile: _Optional[_Union[_kernel_pb2.CompileSettings, _Mapping]] = ..., measure: _Optional[_Union[_episode_pb2.MeasureSettings, _Mapping]] = ..., penalty: _Optional[float] = ..., fresh: bool = ..., samples: bool = ..., assembly: bool = ..., remarks: bool = ...) -> None: ...

class GenerateRequest(_message.Message):
    __slots__ = ["dataset"]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    def __init__(self, dataset: _Optional[str] = ...) -> None: ...

class GenerateResponse(_message.Message):
    __slots__ = ["codelets"]
    CODELETS_FIELD_NUMBER: _ClassVar[int]
    codelets: _containers.RepeatedCompositeFieldContainer[_kernel_pb2.File]
    def __init__(self, codelets: _Optional[_Iterable[_Union[_kernel_pb2.File, _Mapping]]] = ...) -> None: ...

class GetServerInfoRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ListKernelsRequest(_message.Message):
    __slots__ = ["dataset", "folder", "lines", "sent", "source"]
    class Folder(_message.Message):
        __slots__ = ["paths"]
        PATHS_FIELD_NUMBER: _ClassVar[int]
        paths: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, paths: _Optional[_Iterable[str]] = ...) -> None: ...
    class Line(_message.Message):
        __slots__ = ["file", "line"]
        FILE_FIELD_NUMBER: _ClassVar[int]
        LINE_FIELD_NUMBER: _ClassVar[int]
        file: str
        line: int
        def __init__(self, file: _Optional[str] = ..., line: _Optional[int] = ...) -> None: ...
    DATASET_FIELD_NUMBER: _ClassVar[int]
    FOLDER_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    SENT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    folder: ListKernelsRequest.Folder
    lines: _containers.RepeatedCompositeFieldContainer[ListKernelsRequest.Line]
    sent: SentFiles
    source: _kernel_pb2.KernelSource
    def __init__(self, dataset: _Optional[str] = ..., source: _Optional[_Union[_kernel_pb2.KernelSource, _Mapping]] = ..., folder: _Optional[_Union[ListKernelsRequest.Folder, _Mapping]] = ..., sent: _Optional[_Union[SentFiles, _Mapping]] = ..., lines: _Optional[_Iterable[_Union[ListKernelsRequest.Line, _Mapping]]] = ...) -> None: ...

class ListKernelsResponse(_message.Message):
    __slots__ = ["kernels", "loops", "needed_files", "notes", "unusable"]
    KERNELS_FIELD_NUMBER: _ClassVar[int]
    LOOPS_FIELD_NUMBER: _ClassVar[int]
    NEEDED_FILES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    UNUSABLE_FIELD_NUMBER: _ClassVar[int]
    kernels: _containers.RepeatedCompositeFieldContainer[_kernel_pb2.Kernel]
    loops: _containers.RepeatedCompositeFieldContainer[SourceLoop]
    needed_files: _containers.RepeatedScalarFieldContainer[str]
    notes: _containers.RepeatedScalarFieldContainer[str]
    unusable: _containers.RepeatedCompositeFieldContainer[_kernel_pb2.Kernel]
    def __init__(self, kernels: _Optional[_Iterable[_Union[_kernel_pb2.Kernel, _Mapping]]] = ..., unusable: _Optional[_Iterable[_Union[_kernel_pb2.Kernel, _Mapping]]] = ..., needed_files: _Optional[_Iterable[str]] = ..., notes: _Optional[_Iterable[str]] = ..., loops: _Optional[_Iterable[_Union[SourceLoop, _Mapping]]] = ...) -> None: ...

class ListLoopsRequest(_message.Message):
    __slots__ = ["compile", "count_iterations", "kernel"]
    COMPILE_FIELD_NUMBER: _ClassVar[int]
    COUNT_ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    KERNEL_FIELD_NUMBER: _ClassVar[int]
    compile: _kernel_pb2.CompileSettings
    count_iterations: bool
    kernel: str
    def __init__(self, kernel: _Optional[str] = ..., compile: _Optional[_Union[_kernel_pb2.CompileSettings, _Mapping]] = ..., count_iterations: bool = ...) -> None: ...

class ListLoopsResponse(_message.Message):
    __slots__ = ["call", "file", "loops", "why_not_counted"]
    CALL_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    LOOPS_FIELD_NUMBER: _ClassVar[int]
    WHY_NOT_COUNTED_FIELD_NUMBER: _ClassVar[int]
    call: int
    file: str
    loops: _containers.RepeatedCompositeFieldContainer[_kernel_pb2.Loop]
    why_not_counted: str
    def __init__(self, loops: _Optional[_Iterable[_Union[_kernel_pb2.Loop, _Mapping]]] = ..., file: _Optional[str] = ..., call: _Optional[int] = ..., why_not_counted: _Optional[str] = ...) -> None: ...

class ListNestsRequest(_message.Message):
    __slots__ = ["compile", "kernel", "plans"]
    COMPILE_FIELD_NUMBER: _ClassVar[int]
    KERNEL_FIELD_NUMBER: _ClassVar[int]
    PLANS_FIELD_NUMBER: _ClassVar[int]
    compile: _kernel_pb2.CompileSettings
    kernel: str
    plans: bool
    def __init__(self, kernel: _Optional[str] = ..., compile: _Optional[_Union[_kernel_pb2.CompileSettings, _Mapping]] = ..., plans: bool = ...) -> None: ...

class ListNestsResponse(_message.Message):
    __slots__ = ["nests"]
    NESTS_FIELD_NUMBER: _ClassVar[int]
    nests: _containers.RepeatedCompositeFieldContainer[Nest]
    def __init__(self, nests: _Optional[_Iterable[_Union[Nest, _Mapping]]] = ...) -> None: ...

class LoopShapeFeatures(_message.Message):
    __slots__ = ["arrays", "bounds_follow", "carries_dependence", "chains", "conditional_references", "depth", "guessed_cycles", "is_skewed", "is_tiled", "jams", "reads", "references", "siblings", "statements", "strided_accesses", "unit_accesses", "updates", "writes"]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    BOUNDS_FOLLOW_FIELD_NUMBER: _ClassVar[int]
    CARRIES_DEPENDENCE_FIELD_NUMBER: _ClassVar[int]
    CHAINS_FIELD_NUMBER: _ClassVar[int]
    CONDITIONAL_REFERENCES_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    GUESSED_CYCLES_FIELD_NUMBER: _ClassVar[int]
    IS_SKEWED_FIELD_NUMBER: _ClassVar[int]
    IS_TILED_FIELD_NUMBER: _ClassVar[int]
    JAMS_FIELD_NUMBER: _ClassVar[int]
    READS_FIELD_NUMBER: _ClassVar[int]
    REFERENCES_FIELD_NUMBER: _ClassVar[int]
    SIBLINGS_FIELD_NUMBER: _ClassVar[int]
    STATEMENTS_FIELD_NUMBER: _ClassVar[int]
    STRIDED_ACCESSES_FIELD_NUMBER: _ClassVar[int]
    UNIT_ACCESSES_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    WRITES_FIELD_NUMBER: _ClassVar[int]
    arrays: int
    bounds_follow: _containers.RepeatedScalarFieldContainer[bool]
    carries_dependence: bool
    chains: float
    conditional_references: int
    depth: int
    guessed_cycles: float
    is_skewed: bool
    is_tiled: bool
    jams: _containers.RepeatedScalarFieldContainer[int]
    reads: _containers.RepeatedCompositeFieldContainer[_episode_pb2.Focus.Strides]
    references: int
    siblings: int
    statements: int
    strided_accesses: float
    unit_accesses: float
    updates: int
    writes: _containers.RepeatedCompositeFieldContainer[_episode_pb2.Focus.Strides]
    def __init__(self, depth: _Optional[int] = ..., statements: _Optional[int] = ..., carries_dependence: bool = ..., references: _Optional[int] = ..., arrays: _Optional[int] = ..., updates: _Optional[int] = ..., conditional_references: _Optional[int] = ..., reads: _Optional[_Iterable[_Union[_episode_pb2.Focus.Strides, _Mapping]]] = ..., writes: _Optional[_Iterable[_Union[_episode_pb2.Focus.Strides, _Mapping]]] = ..., jams: _Optional[_Iterable[int]] = ..., bounds_follow: _Optional[_Iterable[bool]] = ..., is_skewed: bool = ..., is_tiled: bool = ..., unit_accesses: _Optional[float] = ..., strided_accesses: _Optional[float] = ..., chains: _Optional[float] = ..., guessed_cycles: _Optional[float] = ..., siblings: _Optional[int] = ...) -> None: ...

class Nest(_message.Message):
    __slots__ = ["begin", "depth", "end", "function", "index", "line", "loops", "parts", "reason", "transformable"]
    BEGIN_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    LOOPS_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    TRANSFORMABLE_FIELD_NUMBER: _ClassVar[int]
    begin: int
    depth: int
    end: int
    function: str
    index: int
    line: int
    loops: str
    parts: _containers.RepeatedCompositeFieldContainer[NestPart]
    reason: str
    transformable: bool
    def __init__(self, index: _Optional[int] = ..., line: _Optional[int] = ..., function: _Optional[str] = ..., depth: _Optional[int] = ..., transformable: bool = ..., reason: _Optional[str] = ..., loops: _Optional[str] = ..., parts: _Optional[_Iterable[_Union[NestPart, _Mapping]]] = ..., begin: _Optional[int] = ..., end: _Optional[int] = ...) -> None: ...

class NestPart(_message.Message):
    __slots__ = ["depth", "features", "line", "loop", "plans"]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    LOOP_FIELD_NUMBER: _ClassVar[int]
    PLANS_FIELD_NUMBER: _ClassVar[int]
    depth: int
    features: LoopShapeFeatures
    line: int
    loop: int
    plans: _containers.RepeatedCompositeFieldContainer[Plan]
    def __init__(self, line: _Optional[int] = ..., depth: _Optional[int] = ..., plans: _Optional[_Iterable[_Union[Plan, _Mapping]]] = ..., features: _Optional[_Union[LoopShapeFeatures, _Mapping]] = ..., loop: _Optional[int] = ...) -> None: ...

class Observation(_message.Message):
    __slots__ = ["assembly", "bundle", "candidates", "data_flow", "definition", "features", "graph", "graph_export", "ir", "other_sources", "remarks", "source", "syntax_tree"]
    ASSEMBLY_FIELD_NUMBER: _ClassVar[int]
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    DATA_FLOW_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    GRAPH_EXPORT_FIELD_NUMBER: _ClassVar[int]
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    IR_FIELD_NUMBER: _ClassVar[int]
    OTHER_SOURCES_FIELD_NUMBER: _ClassVar[int]
    REMARKS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SYNTAX_TREE_FIELD_NUMBER: _ClassVar[int]
    assembly: str
    bundle: _kernel_pb2.Bundle
    candidates: _containers.RepeatedCompositeFieldContainer[Candidate]
    data_flow: _graph_pb2.DataFlow
    definition: bytes
    features: _features_pb2.Features
    graph: _graph_pb2.Graph
    graph_export: bytes
    ir: str
    other_sources: _containers.RepeatedCompositeFieldContainer[_kernel_pb2.File]
    remarks: _containers.RepeatedScalarFieldContainer[str]
    source: bytes
    syntax_tree: _syntax_pb2.SyntaxTree
    def __init__(self, graph: _Optional[_Union[_graph_pb2.Graph, _Mapping]] = ..., graph_export: _Optional[bytes] = ..., source: _Optional[bytes] = ..., ir: _Optional[str] = ..., bundle: _Optional[_Union[_kernel_pb2.Bundle, _Mapping]] = ..., features: _Optional[_Union[_features_pb2.Features, _Mapping]] = ..., syntax_tree: _Optional[_Union[_syntax_pb2.SyntaxTree, _Mapping]] = ..., data_flow: _Optional[_Union[_graph_pb2.DataFlow, _Mapping]] = ..., assembly: _Optional[str] = ..., remarks: _Optional[_Iterable[str]] = ..., other_sources: _Optional[_Iterable[_Union[_kernel_pb2.File, _Mapping]]] = ..., definition: _Optional[bytes] = ..., candidates: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ...) -> None: ...

class ObservationRequest(_message.Message):
    __slots__ = ["assembly", "bundle", "candidates", "data_flow", "features", "graph", "graph_export", "guard_pragmas", "ir", "no_types", "remarks", "source", "syntax_tree"]
    class Format(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    ASSEMBLY_FIELD_NUMBER: _ClassVar[int]
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    DATA_FLOW_FIELD_NUMBER: _ClassVar[int]
    DOT: ObservationRequest.Format
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    GRAPH_EXPORT_FIELD_NUMBER: _ClassVar[int]
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    GUARD_PRAGMAS_FIELD_NUMBER: _ClassVar[int]
    IR_FIELD_NUMBER: _ClassVar[int]
    JSON: ObservationRequest.Format
    NO_EXPORT: ObservationRequest.Format
    NO_TYPES_FIELD_NUMBER: _ClassVar[int]
    PROGRAML: ObservationRequest.Format
    REMARKS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SYNTAX_TREE_FIELD_NUMBER: _ClassVar[int]
    assembly: bool
    bundle: bool
    candidates: _containers.RepeatedCompositeFieldContainer[_episode_pb2.Factors]
    data_flow: bool
    features: bool
    graph: bool
    graph_export: ObservationRequest.Format
    guard_pragmas: bool
    ir: bool
    no_types: bool
    remarks: bool
    source: bool
    syntax_tree: bool
    def __init__(self, graph: bool = ..., graph_export: _Optional[_Union[ObservationRequest.Format, str]] = ..., no_types: bool = ..., source: bool = ..., ir: bool = ..., bundle: bool = ..., features: bool = ..., syntax_tree: bool = ..., data_flow: bool = ..., guard_pragmas: bool = ..., assembly: bool = ..., remarks: bool = ..., candidates: _Optional[_Iterable[_Union[_episode_pb2.Factors, _Mapping]]] = ...) -> None: ...

class ObserveRequest(_message.Message):
    __slots__ = ["episode", "kernel", "observe", "variant"]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    KERNEL_FIELD_NUMBER: _ClassVar[int]
    OBSERVE_FIELD_NUMBER: _ClassVar[int]
    VARIANT_FIELD_NUMBER: _ClassVar[int]
    episode: _episode_pb2.Episode
    kernel: ListLoopsRequest
    observe: ObservationRequest
    variant: _episode_pb2.Variant
    def __init__(self, episode: _Optional[_Union[_episode_pb2.Episode, _Mapping]] = ..., kernel: _Optional[_Union[ListLoopsRequest, _Mapping]] = ..., observe: _Optional[_Union[ObservationRequest, _Mapping]] = ..., variant: _Optional[_Union[_episode_pb2.Variant, _Mapping]] = ...) -> None: ...

class Plan(_message.Message):
    __slots__ = ["features", "guess", "hints", "shape", "steps", "tilings"]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    GUESS_FIELD_NUMBER: _ClassVar[int]
    HINTS_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    TILINGS_FIELD_NUMBER: _ClassVar[int]
    features: LoopShapeFeatures
    guess: float
    hints: _containers.RepeatedScalarFieldContainer[str]
    shape: int
    steps: str
    tilings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, steps: _Optional[str] = ..., shape: _Optional[int] = ..., guess: _Optional[float] = ..., tilings: _Optional[_Iterable[str]] = ..., hints: _Optional[_Iterable[str]] = ..., features: _Optional[_Union[LoopShapeFeatures, _Mapping]] = ...) -> None: ...

class ResetRequest(_message.Message):
    __slots__ = ["kernel", "observe", "settings"]
    KERNEL_FIELD_NUMBER: _ClassVar[int]
    OBSERVE_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    kernel: str
    observe: ObservationRequest
    settings: _episode_pb2.Settings
    def __init__(self, kernel: _Optional[str] = ..., settings: _Optional[_Union[_episode_pb2.Settings, _Mapping]] = ..., observe: _Optional[_Union[ObservationRequest, _Mapping]] = ...) -> None: ...

class ResetResponse(_message.Message):
    __slots__ = ["episode", "focus", "loops", "observation"]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    FOCUS_FIELD_NUMBER: _ClassVar[int]
    LOOPS_FIELD_NUMBER: _ClassVar[int]
    OBSERVATION_FIELD_NUMBER: _ClassVar[int]
    episode: _episode_pb2.Episode
    focus: _episode_pb2.Focus
    loops: _containers.RepeatedCompositeFieldContainer[_kernel_pb2.Loop]
    observation: Observation
    def __init__(self, episode: _Optional[_Union[_episode_pb2.Episode, _Mapping]] = ..., loops: _Optional[_Iterable[_Union[_kernel_pb2.Loop, _Mapping]]] = ..., observation: _Optional[_Union[Observation, _Mapping]] = ..., focus: _Optional[_Union[_episode_pb2.Focus, _Mapping]] = ...) -> None: ...

class SearchedSchedules(_message.Message):
    __slots__ = ["best", "nests", "source", "trials"]
    class Trial(_message.Message):
        __slots__ = ["nest", "part", "result", "saving", "schedule", "share", "steps"]
        NEST_FIELD_NUMBER: _ClassVar[int]
        PART_FIELD_NUMBER: _ClassVar[int]
        RESULT_FIELD_NUMBER: _ClassVar[int]
        SAVING_FIELD_NUMBER: _ClassVar[int]
        SCHEDULE_FIELD_NUMBER: _ClassVar[int]
        SHARE_FIELD_NUMBER: _ClassVar[int]
        STEPS_FIELD_NUMBER: _ClassVar[int]
        nest: int
        part: int
        result: _episode_pb2.Result
        saving: float
        schedule: str
        share: float
        steps: str
        def __init__(self, schedule: _Optional[str] = ..., result: _Optional[_Union[_episode_pb2.Result, _Mapping]] = ..., nest: _Optional[int] = ..., part: _Optional[int] = ..., steps: _Optional[str] = ..., saving: _Optional[float] = ..., share: _Optional[float] = ...) -> None: ...
    BEST_FIELD_NUMBER: _ClassVar[int]
    NESTS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    best: SearchedSchedules.Trial
    nests: _containers.RepeatedCompositeFieldContainer[Nest]
    source: bytes
    trials: _containers.RepeatedCompositeFieldContainer[SearchedSchedules.Trial]
    def __init__(self, trials: _Optional[_Iterable[_Union[SearchedSchedules.Trial, _Mapping]]] = ..., best: _Optional[_Union[SearchedSchedules.Trial, _Mapping]] = ..., source: _Optional[bytes] = ..., nests: _Optional[_Iterable[_Union[Nest, _Mapping]]] = ...) -> None: ...

class SentFiles(_message.Message):
    __slots__ = ["absent", "files"]
    ABSENT_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    absent: _containers.RepeatedScalarFieldContainer[str]
    files: _containers.RepeatedCompositeFieldContainer[_kernel_pb2.File]
    def __init__(self, files: _Optional[_Iterable[_Union[_kernel_pb2.File, _Mapping]]] = ..., absent: _Optional[_Iterable[str]] = ...) -> None: ...

class ServerInfo(_message.Message):
    __slots__ = ["compile_cores", "compiler", "confinement_available", "confinement_missing", "cpu", "cpu_identity", "cpu_name", "parallel_jobs", "parallel_measurements", "timing_advice", "timing_cores", "version"]
    COMPILER_FIELD_NUMBER: _ClassVar[int]
    COMPILE_CORES_FIELD_NUMBER: _ClassVar[int]
    CONFINEMENT_AVAILABLE_FIELD_NUMBER: _ClassVar[int]
    CONFINEMENT_MISSING_FIELD_NUMBER: _ClassVar[int]
    CPU_FIELD_NUMBER: _ClassVar[int]
    CPU_IDENTITY_FIELD_NUMBER: _ClassVar[int]
    CPU_NAME_FIELD_NUMBER: _ClassVar[int]
    PARALLEL_JOBS_FIELD_NUMBER: _ClassVar[int]
    PARALLEL_MEASUREMENTS_FIELD_NUMBER: _ClassVar[int]
    TIMING_ADVICE_FIELD_NUMBER: _ClassVar[int]
    TIMING_CORES_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    compile_cores: _containers.RepeatedScalarFieldContainer[int]
    compiler: str
    confinement_available: _containers.RepeatedScalarFieldContainer[str]
    confinement_missing: _containers.RepeatedScalarFieldContainer[str]
    cpu: str
    cpu_identity: str
    cpu_name: str
    parallel_jobs: int
    parallel_measurements: int
    timing_advice: _containers.RepeatedScalarFieldContainer[str]
    timing_cores: _containers.RepeatedScalarFieldContainer[int]
    version: str
    def __init__(self, version: _Optional[str] = ..., compiler: _Optional[str] = ..., cpu: _Optional[str] = ..., cpu_identity: _Optional[str] = ..., cpu_name: _Optional[str] = ..., timing_cores: _Optional[_Iterable[int]] = ..., compile_cores: _Optional[_Iterable[int]] = ..., confinement_available: _Optional[_Iterable[str]] = ..., confinement_missing: _Optional[_Iterable[str]] = ..., timing_advice: _Optional[_Iterable[str]] = ..., parallel_jobs: _Optional[int] = ..., parallel_measurements: _Optional[int] = ...) -> None: ...

class SourceLoop(_message.Message):
    __slots__ = ["file", "function", "in_template", "last_line", "line", "reason"]
    FILE_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    IN_TEMPLATE_FIELD_NUMBER: _ClassVar[int]
    LAST_LINE_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    file: str
    function: str
    in_template: bool
    last_line: int
    line: int
    reason: str
    def __init__(self, file: _Optional[str] = ..., line: _Optional[int] = ..., last_line: _Optional[int] = ..., function: _Optional[str] = ..., in_template: bool = ..., reason: _Optional[str] = ...) -> None: ...

class StepBatchRequest(_message.Message):
    __slots__ = ["steps"]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    steps: _containers.RepeatedCompositeFieldContainer[StepRequest]
    def __init__(self, steps: _Optional[_Iterable[_Union[StepRequest, _Mapping]]] = ...) -> None: ...

class StepBatchResponse(_message.Message):
    __slots__ = ["items"]
    class Item(_message.Message):
        __slots__ = ["error_code", "error_message", "index", "response"]
        ERROR_CODE_FIELD_NUMBER: _ClassVar[int]
        ERROR_MESSAGE_FIELD_NUMBER: _ClassVar[int]
        INDEX_FIELD_NUMBER: _ClassVar[int]
        RESPONSE_FIELD_NUMBER: _ClassVar[int]
        error_code: int
        error_message: str
        index: int
        response: StepResponse
        def __init__(self, index: _Optional[int] = ..., response: _Optional[_Union[StepResponse, _Mapping]] = ..., error_code: _Optional[int] = ..., error_message: _Optional[str] = ...) -> None: ...
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[StepBatchResponse.Item]
    def __init__(self, items: _Optional[_Iterable[_Union[StepBatchResponse.Item, _Mapping]]] = ...) -> None: ...

class StepRequest(_message.Message):
    __slots__ = ["action", "assembly", "episode", "fresh", "observe", "remarks", "samples"]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    ASSEMBLY_FIELD_NUMBER: _ClassVar[int]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    FRESH_FIELD_NUMBER: _ClassVar[int]
    OBSERVE_FIELD_NUMBER: _ClassVar[int]
    REMARKS_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    action: _episode_pb2.Action
    assembly: bool
    episode: _episode_pb2.Episode
    fresh: bool
    observe: ObservationRequest
    remarks: bool
    samples: bool
    def __init__(self, episode: _Optional[_Union[_episode_pb2.Episode, _Mapping]] = ..., action: _Optional[_Union[_episode_pb2.Action, _Mapping]] = ..., observe: _Optional[_Union[ObservationRequest, _Mapping]] = ..., fresh: bool = ..., samples: bool = ..., assembly: bool = ..., remarks: bool = ...) -> None: ...

class StepResponse(_message.Message):
    __slots__ = ["episode", "focus", "observation", "refusal", "result", "reward"]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    FOCUS_FIELD_NUMBER: _ClassVar[int]
    OBSERVATION_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    episode: _episode_pb2.Episode
    focus: _episode_pb2.Focus
    observation: Observation
    refusal: str
    result: _episode_pb2.Result
    reward: float
    def __init__(self, episode: _Optional[_Union[_episode_pb2.Episode, _Mapping]] = ..., reward: _Optional[float] = ..., result: _Optional[_Union[_episode_pb2.Result, _Mapping]] = ..., observation: _Optional[_Union[Observation, _Mapping]] = ..., focus: _Optional[_Union[_episode_pb2.Focus, _Mapping]] = ..., refusal: _Optional[str] = ...) -> None: ...
