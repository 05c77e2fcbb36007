from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class SyntaxTree(_message.Message):
    __slots__ = ["node_loop", "node_parent", "node_text", "texts"]
    NODE_LOOP_FIELD_NUMBER: _ClassVar[int]
    NODE_PARENT_FIELD_NUMBER: _ClassVar[int]
    NODE_TEXT_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    node_loop: _containers.RepeatedScalarFieldContainer[int]
    node_parent: _containers.RepeatedScalarFieldContainer[int]
    node_text: _containers.RepeatedScalarFieldContainer[int]
    texts: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, node_text: _Optional[_Iterable[int]] = ..., node_parent: _Optional[_Iterable[int]] = ..., node_loop: _Optional[_Iterable[int]] = ..., texts: _Optional[_Iterable[str]] = ...) -> None: ...
