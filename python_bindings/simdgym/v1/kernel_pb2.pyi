from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
FAST: FloatMode
PRAGMA: FloatMode
STRICT: FloatMode

class Bundle(_message.Message):
    __slots__ = ["cannot_run", "compile_flags", "entry_points", "external_files", "files", "function", "inputs", "link_flags", "nest", "root", "run_arguments", "skipped_calls", "source_flags", "sources", "standard_input", "synthetic_inputs"]
    class Nest(_message.Message):
        __slots__ = ["file", "last_line", "line"]
        FILE_FIELD_NUMBER: _ClassVar[int]
        LAST_LINE_FIELD_NUMBER: _ClassVar[int]
        LINE_FIELD_NUMBER: _ClassVar[int]
        file: str
        last_line: int
        line: int
        def __init__(self, file: _Optional[str] = ..., line: _Optional[int] = ..., last_line: _Optional[int] = ...) -> None: ...
    class SourceFlags(_message.Message):
        __slots__ = ["flags", "source"]
        FLAGS_FIELD_NUMBER: _ClassVar[int]
        SOURCE_FIELD_NUMBER: _ClassVar[int]
        flags: _containers.RepeatedScalarFieldContainer[str]
        source: str
        def __init__(self, source: _Optional[str] = ..., flags: _Optional[_Iterable[str]] = ...) -> None: ...
    CANNOT_RUN_FIELD_NUMBER: _ClassVar[int]
    COMPILE_FLAGS_FIELD_NUMBER: _ClassVar[int]
    ENTRY_POINTS_FIELD_NUMBER: _ClassVar[int]
    EXTERNAL_FILES_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    LINK_FLAGS_FIELD_NUMBER: _ClassVar[int]
    NEST_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    RUN_ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_CALLS_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FLAGS_FIELD_NUMBER: _ClassVar[int]
    STANDARD_INPUT_FIELD_NUMBER: _ClassVar[int]
    SYNTHETIC_INPUTS_FIELD_NUMBER: _ClassVar[int]
    cannot_run: str
    compile_flags: _containers.RepeatedScalarFieldContainer[str]
    entry_points: _containers.RepeatedScalarFieldContainer[str]
    external_files: _containers.RepeatedCompositeFieldContainer[ExternalFile]
    files: _containers.RepeatedCompositeFieldContainer[File]
    function: str
    inputs: _containers.RepeatedCompositeFieldContainer[File]
    link_flags: _containers.RepeatedScalarFieldContainer[str]
    nest: Bundle.Nest
    root: str
    run_arguments: _containers.RepeatedScalarFieldContainer[str]
    skipped_calls: int
    source_flags: _containers.RepeatedCompositeFieldContainer[Bundle.SourceFlags]
    sources: _containers.RepeatedScalarFieldContainer[str]
    standard_input: bytes
    synthetic_inputs: bool
    def __init__(self, files: _Optional[_Iterable[_Union[File, _Mapping]]] = ..., sources: _Optional[_Iterable[str]] = ..., function: _Optional[str] = ..., compile_flags: _Optional[_Iterable[str]] = ..., link_flags: _Optional[_Iterable[str]] = ..., run_arguments: _Optional[_Iterable[str]] = ..., skipped_calls: _Optional[int] = ..., entry_points: _Optional[_Iterable[str]] = ..., source_flags: _Optional[_Iterable[_Union[Bundle.SourceFlags, _Mapping]]] = ..., inputs: _Optional[_Iterable[_Union[File, _Mapping]]] = ..., cannot_run: _Optional[str] = ..., synthetic_inputs: bool = ..., root: _Optional[str] = ..., external_files: _Optional[_Iterable[_Union[ExternalFile, _Mapping]]] = ..., nest: _Optional[_Union[Bundle.Nest, _Mapping]] = ..., standard_input: _Optional[bytes] = ...) -> None: ...

class CompileSettings(_message.Message):
    __slots__ = ["fp", "target"]
    FP_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    fp: FloatMode
    target: str
    def __init__(self, fp: _Optional[_Union[FloatMode, str]] = ..., target: _Optional[str] = ...) -> None: ...

class ExternalFile(_message.Message):
    __slots__ = ["digest", "path"]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    digest: str
    path: str
    def __init__(self, path: _Optional[str] = ..., digest: _Optional[str] = ...) -> None: ...

class File(_message.Message):
    __slots__ = ["content", "path"]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    path: str
    def __init__(self, path: _Optional[str] = ..., content: _Optional[bytes] = ...) -> None: ...

class Kernel(_message.Message):
    __slots__ = ["bundle", "call", "family", "id", "name", "project", "reason", "source", "split", "synthetic_inputs"]
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    CALL_FIELD_NUMBER: _ClassVar[int]
    FAMILY_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    SYNTHETIC_INPUTS_FIELD_NUMBER: _ClassVar[int]
    bundle: Bundle
    call: int
    family: str
    id: str
    name: str
    project: ProjectBuild
    reason: str
    source: KernelSource
    split: str
    synthetic_inputs: bool
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., family: _Optional[str] = ..., split: _Optional[str] = ..., source: _Optional[_Union[KernelSource, _Mapping]] = ..., synthetic_inputs: bool = ..., reason: _Optional[str] = ..., call: _Optional[int] = ..., project: _Optional[_Union[ProjectBuild, _Mapping]] = ..., bundle: _Optional[_Union[Bundle, _Mapping]] = ...) -> None: ...

class KernelSource(_message.Message):
    __slots__ = ["build_arguments", "call", "compile_commands", "compile_only", "directory", "function", "input_files", "line", "line_file", "objects", "path", "project_target", "run_arguments", "seed", "standard_input", "synthetic"]
    BUILD_ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    CALL_FIELD_NUMBER: _ClassVar[int]
    COMPILE_COMMANDS_FIELD_NUMBER: _ClassVar[int]
    COMPILE_ONLY_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    INPUT_FILES_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    LINE_FILE_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    PROJECT_TARGET_FIELD_NUMBER: _ClassVar[int]
    RUN_ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    STANDARD_INPUT_FIELD_NUMBER: _ClassVar[int]
    SYNTHETIC_FIELD_NUMBER: _ClassVar[int]
    build_arguments: _containers.RepeatedScalarFieldContainer[str]
    call: int
    compile_commands: str
    compile_only: bool
    directory: str
    function: str
    input_files: _containers.RepeatedScalarFieldContainer[str]
    line: int
    line_file: str
    objects: _containers.RepeatedScalarFieldContainer[str]
    path: str
    project_target: bool
    run_arguments: _containers.RepeatedScalarFieldContainer[str]
    seed: int
    standard_input: str
    synthetic: bool
    def __init__(self, directory: _Optional[str] = ..., path: _Optional[str] = ..., function: _Optional[str] = ..., build_arguments: _Optional[_Iterable[str]] = ..., run_arguments: _Optional[_Iterable[str]] = ..., call: _Optional[int] = ..., input_files: _Optional[_Iterable[str]] = ..., compile_commands: _Optional[str] = ..., seed: _Optional[int] = ..., synthetic: bool = ..., compile_only: bool = ..., objects: _Optional[_Iterable[str]] = ..., project_target: bool = ..., line: _Optional[int] = ..., line_file: _Optional[str] = ..., standard_input: _Optional[str] = ...) -> None: ...

class Loop(_message.Message):
    __slots__ = ["column", "file", "function", "index", "iterations", "line", "reason", "trip_count", "tunable"]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    TRIP_COUNT_FIELD_NUMBER: _ClassVar[int]
    TUNABLE_FIELD_NUMBER: _ClassVar[int]
    column: int
    file: str
    function: str
    index: int
    iterations: int
    line: int
    reason: str
    trip_count: int
    tunable: bool
    def __init__(self, index: _Optional[int] = ..., line: _Optional[int] = ..., column: _Optional[int] = ..., function: _Optional[str] = ..., tunable: bool = ..., reason: _Optional[str] = ..., trip_count: _Optional[int] = ..., iterations: _Optional[int] = ..., file: _Optional[str] = ...) -> None: ...

class ProjectBuild(_message.Message):
    __slots__ = ["added_flags", "commands"]
    class CommandsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: int
        def __init__(self, key: _Optional[int] = ..., value: _Optional[int] = ...) -> None: ...
    ADDED_FLAGS_FIELD_NUMBER: _ClassVar[int]
    COMMANDS_FIELD_NUMBER: _ClassVar[int]
    added_flags: _containers.RepeatedScalarFieldContainer[str]
    commands: _containers.ScalarMap[int, int]
    def __init__(self, commands: _Optional[_Mapping[int, int]] = ..., added_flags: _Optional[_Iterable[str]] = ...) -> None: ...

class FloatMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
