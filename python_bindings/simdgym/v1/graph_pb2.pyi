from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DataFlow(_message.Message):
    __slots__ = ["graph", "questions"]
    class Task(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class Question(_message.Message):
        __slots__ = ["answer", "root", "task"]
        ANSWER_FIELD_NUMBER: _ClassVar[int]
        ROOT_FIELD_NUMBER: _ClassVar[int]
        TASK_FIELD_NUMBER: _ClassVar[int]
        answer: _containers.RepeatedScalarFieldContainer[int]
        root: int
        task: DataFlow.Task
        def __init__(self, task: _Optional[_Union[DataFlow.Task, str]] = ..., root: _Optional[int] = ..., answer: _Optional[_Iterable[int]] = ...) -> None: ...
    DATA_DEPENDENCE: DataFlow.Task
    DOMINANCE: DataFlow.Task
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    LIVENESS: DataFlow.Task
    QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    REACHABILITY: DataFlow.Task
    SUBEXPRESSIONS: DataFlow.Task
    graph: Graph
    questions: _containers.RepeatedCompositeFieldContainer[DataFlow.Question]
    def __init__(self, graph: _Optional[_Union[Graph, _Mapping]] = ..., questions: _Optional[_Iterable[_Union[DataFlow.Question, _Mapping]]] = ...) -> None: ...

class Graph(_message.Message):
    __slots__ = ["edge_flow", "edge_position", "edge_source", "edge_target", "functions", "marked_loops", "module", "node_block", "node_full_text", "node_function", "node_loop", "node_text", "node_type", "texts", "trip_counts"]
    class Flow(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class NodeType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    CALL_FLOW: Graph.Flow
    CONSTANT: Graph.NodeType
    CONTROL_FLOW: Graph.Flow
    DATA_FLOW: Graph.Flow
    EDGE_FLOW_FIELD_NUMBER: _ClassVar[int]
    EDGE_POSITION_FIELD_NUMBER: _ClassVar[int]
    EDGE_SOURCE_FIELD_NUMBER: _ClassVar[int]
    EDGE_TARGET_FIELD_NUMBER: _ClassVar[int]
    FUNCTIONS_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION: Graph.NodeType
    MARKED_LOOPS_FIELD_NUMBER: _ClassVar[int]
    MODULE_FIELD_NUMBER: _ClassVar[int]
    NODE_BLOCK_FIELD_NUMBER: _ClassVar[int]
    NODE_FULL_TEXT_FIELD_NUMBER: _ClassVar[int]
    NODE_FUNCTION_FIELD_NUMBER: _ClassVar[int]
    NODE_LOOP_FIELD_NUMBER: _ClassVar[int]
    NODE_TEXT_FIELD_NUMBER: _ClassVar[int]
    NODE_TYPE_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    TRIP_COUNTS_FIELD_NUMBER: _ClassVar[int]
    TYPE: Graph.NodeType
    TYPE_FLOW: Graph.Flow
    VARIABLE: Graph.NodeType
    edge_flow: _containers.RepeatedScalarFieldContainer[Graph.Flow]
    edge_position: _containers.RepeatedScalarFieldContainer[int]
    edge_source: _containers.RepeatedScalarFieldContainer[int]
    edge_target: _containers.RepeatedScalarFieldContainer[int]
    functions: _containers.RepeatedScalarFieldContainer[str]
    marked_loops: _containers.RepeatedScalarFieldContainer[int]
    module: str
    node_block: _containers.RepeatedScalarFieldContainer[int]
    node_full_text: _containers.RepeatedScalarFieldContainer[str]
    node_function: _containers.RepeatedScalarFieldContainer[int]
    node_loop: _containers.RepeatedScalarFieldContainer[int]
    node_text: _containers.RepeatedScalarFieldContainer[int]
    node_type: _containers.RepeatedScalarFieldContainer[Graph.NodeType]
    texts: _containers.RepeatedScalarFieldContainer[str]
    trip_counts: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, node_type: _Optional[_Iterable[_Union[Graph.NodeType, str]]] = ..., node_text: _Optional[_Iterable[int]] = ..., node_full_text: _Optional[_Iterable[str]] = ..., node_function: _Optional[_Iterable[int]] = ..., node_block: _Optional[_Iterable[int]] = ..., node_loop: _Optional[_Iterable[int]] = ..., edge_flow: _Optional[_Iterable[_Union[Graph.Flow, str]]] = ..., edge_position: _Optional[_Iterable[int]] = ..., edge_source: _Optional[_Iterable[int]] = ..., edge_target: _Optional[_Iterable[int]] = ..., texts: _Optional[_Iterable[str]] = ..., functions: _Optional[_Iterable[str]] = ..., module: _Optional[str] = ..., trip_counts: _Optional[_Iterable[int]] = ..., marked_loops: _Optional[_Iterable[int]] = ...) -> None: ...
