"""Prints, as JSON, the messages that Confluent's serializers make of one order. Usage: serialize.py REGISTRY_URL TOPIC_PREFIX"""

import base64
import datetime
import decimal
import json
import sys

from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient, record_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format, timestamp_pb2, wrappers_pb2
from confluent_kafka.schema_registry.confluent.type import decimal_pb2

url, prefix = sys.argv[1:]
client = SchemaRegistryClient({"url": url})


def record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": n, "type": t} for n, t in fields.items()]}


def avro(schema, **conf):
    return AvroSerializer(client, schema if isinstance(schema, Schema) else json.dumps(schema), conf=conf)


def json_schema(title, **types):
    return JSONSerializer(json.dumps({"title": title, "type": "object", "properties": {n: {"type": t} for n, t in types.items()}}), client)


def order(address):
    return record(
        "shop.Order",
        total={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        placed={"type": "long", "logicalType": "timestamp-millis"},
        note=["null", "string"],
        address=address,
    )


def protobuf(text):
    """Adds a file, given as its descriptor, since compiling a .proto file would take protoc."""
    file = text_format.Parse('syntax: "proto3" package: "shop" ' + text, descriptor_pb2.FileDescriptorProto())
    descriptor_pool.Default().AddSerializedFile(file.SerializeToString())


def message(name, **conf):
    kind = message_factory.GetMessageClass(descriptor_pool.Default().FindMessageTypeByName(name))
    return ProtobufSerializer(kind, client, conf), kind


protobuf(f'name: "{prefix}address.proto" message_type {{ name: "Address" field {{ name: "city" number: 1 type: TYPE_STRING }} }}')
ORDER = """field { name: "total" number: 1 type_name: ".confluent.type.Decimal" } field { name: "placed" number: 2 type_name: ".google.protobuf.Timestamp" }
    field { name: "note" number: 3 type_name: ".google.protobuf.StringValue" } field { name: "address" number: 4 type_name: ".shop.Address" }
    field { name: "sizes" number: 5 label: LABEL_REPEATED type: TYPE_SINT32 } field { name: "labels" number: 6 label: LABEL_REPEATED type_name: "LabelsEntry" }
    nested_type { name: "LabelsEntry" options { map_entry: true } field { name: "key" number: 1 type: TYPE_STRING } field { name: "value" number: 2 type: TYPE_INT64 } }"""
imports = [prefix + "address.proto", *(module.DESCRIPTOR.name for module in (decimal_pb2, timestamp_pb2, wrappers_pb2))]
protobuf(f"""name: "order.proto" dependency: {json.dumps(imports)} message_type {{ name: "Key" field {{ name: "id" number: 1 type: TYPE_INT64 }} }}
    message_type {{ name: "Order" {ORDER} }} message_type {{ name: "Outer" nested_type {{ name: "First" }} nested_type {{ name: "Order" {ORDER} }} }}""")


def protobuf_order(name, **conf):
    serializer, kind = message(name, **conf)
    total = {"value": (-1234).to_bytes(2, "big", signed=True), "scale": 2}
    return serializer, kind(total=total, placed=placed, address={"city": "Zürich"}, sizes=[1, -2], labels={"a": 3})


address = record("shop.Address", city="string")
client.register_schema(prefix + "address", Schema(json.dumps(address), "AVRO"))
referring = Schema(json.dumps(order("shop.Address")), "AVRO", [SchemaReference("shop.Address", prefix + "address", 1)])

placed = datetime.datetime(2024, 5, 13, 14, 30, tzinfo=datetime.timezone.utc)
native = {"total": decimal.Decimal("-12.34"), "placed": placed, "note": None, "address": {"city": "Zürich"}}
plain = native | {"total": -12.34, "placed": placed.isoformat()}
avro_key, json_key = (avro(record("shop.Key", id="long")), {"id": 7}), (json_schema("Key", id="integer"), {"id": 7})
json_value = (json_schema("Order", total="number", placed="string"), plain)
key_serializer, Key = message("shop.Key")

topics = {
    "avro": (avro_key, (avro(order(address)), native)),
    "avro-reference": (json_key, (avro(referring), native)),
    "avro-by-record": ((avro("string"), "k7"), (avro(order(address), **{"subject.name.strategy": record_subject_name_strategy}), native)),
    "json": (json_key, json_value),
    "json-avro-key": (avro_key, json_value),
    "protobuf": ((key_serializer, Key(id=7)), protobuf_order("shop.Order")),
    "protobuf-nested": (json_key, protobuf_order("shop.Outer.Order")),
}


def serialize(topic, field, serializer, data):
    return base64.b64encode(serializer(data, SerializationContext(topic, field))).decode()


json.dump(
    {
        name: {
            "Topic": prefix + name,
            "Key": serialize(prefix + name, MessageField.KEY, *key),
            "Value": serialize(prefix + name, MessageField.VALUE, *value),
        }
        for name, (key, value) in topics.items()
    },
    sys.stdout,
)
