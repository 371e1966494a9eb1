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
from google.protobuf.wrappers_pb2 import Int32Value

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


address = record("shop.Address", city="string")
client.register_schema(prefix + "address", Schema(json.dumps(address), "AVRO"))
referring = Schema(json.dumps(order("shop.Address")), "AVRO", [SchemaReference("shop.Address", prefix + "address", 1)])

placed = datetime.datetime(2024, 5, 13, 14, 30, tzinfo=datetime.timezone.utc)
native = {"total": decimal.Decimal("-12.34"), "placed": placed, "note": None, "address": {"city": "Zürich"}}
plain = native | {"total": -12.34, "placed": placed.isoformat()}
avro_key, json_key = (avro(record("shop.Key", id="long")), {"id": 7}), (json_schema("Key", id="integer"), {"id": 7})
json_value = (json_schema("Order", total="number", placed="string"), plain)

topics = {
    "avro": (avro_key, (avro(order(address)), native)),
    "avro-reference": (json_key, (avro(referring), native)),
    "avro-by-record": ((avro("string"), "k7"), (avro(order(address), **{"subject.name.strategy": record_subject_name_strategy}), native)),
    "json": (json_key, json_value),
    "json-avro-key": (avro_key, json_value),
    "protobuf": (json_key, (ProtobufSerializer(Int32Value, client), Int32Value(value=7))),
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
