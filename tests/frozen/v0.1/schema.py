"""Lists what a .proto promises."""

import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet
from grpc_tools import protoc


def message_lines(message, scope):
    name = f"{scope}{message.name}"
    for field in message.field:
        kind = field.type_name.removeprefix(".idx.v1.") or FieldDescriptorProto.Type.Name(field.type)[5:].lower()
        words = [f"{name}.{field.name} = {field.number}", kind]
        if field.label == field.LABEL_REPEATED:
            words.append("repeated")
        if field.HasField("oneof_index"):
            words.append("optional" if field.proto3_optional else f"in {message.oneof_decl[field.oneof_index].name}")
        yield " ".join(words)
    for inner in message.nested_type:
        yield from message_lines(inner, f"{name}.")


def schema_lines(folder):
    """A line for each call, field and value of an enum."""
    with tempfile.TemporaryDirectory() as scratch:
        assert protoc.main(["protoc", f"-I{folder}", f"--descriptor_set_out={scratch}/set", "idx/v1/idx.proto"]) == 0
        (file,) = FileDescriptorSet.FromString(Path(scratch, "set").read_bytes()).file
    for service in file.service:
        for call in service.method:
            request = "stream " * call.client_streaming + call.input_type
            response = "stream " * call.server_streaming + call.output_type
            yield f"{file.package}.{service.name}/{call.name} ({request}) returns ({response})"
    yield from (f"{enum.name}.{value.name} = {value.number}" for enum in file.enum_type for value in enum.value)
    for message in file.message_type:
        yield from message_lines(message, "")
