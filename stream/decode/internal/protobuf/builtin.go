package protobuf

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const metaFile = "confluent/meta.proto"

// builtIn has the files, beyond Google's standard ones, that schemas in a registry import with no reference.
var builtIn = map[string]string{
	metaFile: `package confluent; import "google/protobuf/descriptor.proto";
		message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; repeated Rule rules = 4; }
		message Rule { string name = 1; string doc = 2; string expr = 3; string sql = 4; }
		extend google.protobuf.FieldOptions { Meta field_meta = 1088; }`,
	"confluent/type/decimal.proto":  `package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }`,
	"confluent/types/decimal.proto": `import public "confluent/type/decimal.proto";`,

	"google/type/date.proto":      `package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }`,
	"google/type/timeofday.proto": `package google.type; message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }`,
	"google/type/decimal.proto":   `package google.type; message Decimal { string value = 1; }`,
	"google/type/money.proto":     `package google.type; message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }`,
	"google/type/latlng.proto":    `package google.type; message LatLng { double latitude = 1; double longitude = 2; }`,
	"google/type/fraction.proto":  `package google.type; message Fraction { int64 numerator = 1; int64 denominator = 2; }`,
	"google/type/interval.proto": `package google.type; import "google/protobuf/timestamp.proto";
		message Interval { google.protobuf.Timestamp start_time = 1; google.protobuf.Timestamp end_time = 2; }`,
	"google/type/datetime.proto": `package google.type; import "google/protobuf/duration.proto";
		message DateTime { int32 year = 1; int32 month = 2; int32 day = 3; int32 hours = 4; int32 minutes = 5; int32 seconds = 6; int32 nanos = 7;
			oneof time_offset { google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; } }
		message TimeZone { string id = 1; string version = 2; }`,
	"google/type/dayofweek.proto": `package google.type;
		enum DayOfWeek { DAY_OF_WEEK_UNSPECIFIED = 0; MONDAY = 1; TUESDAY = 2; WEDNESDAY = 3; THURSDAY = 4; FRIDAY = 5; SATURDAY = 6; SUNDAY = 7; }`,
	"google/type/month.proto": `package google.type;
		enum Month { MONTH_UNSPECIFIED = 0; JANUARY = 1; FEBRUARY = 2; MARCH = 3; APRIL = 4; MAY = 5; JUNE = 6; JULY = 7; AUGUST = 8;
			SEPTEMBER = 9; OCTOBER = 10; NOVEMBER = 11; DECEMBER = 12; }`,
	"google/type/phone_number.proto": `package google.type;
		message PhoneNumber { message ShortCode { string region_code = 1; string number = 2; }
			oneof kind { string e164_number = 1; ShortCode short_code = 2; } string extension = 3; }`,
	"google/type/postal_address.proto": `package google.type;
		message PostalAddress { int32 revision = 1; string region_code = 2; string language_code = 3; string postal_code = 4; string sorting_code = 5;
			string administrative_area = 6; string locality = 7; string sublocality = 8; repeated string address_lines = 9;
			repeated string recipients = 10; string organization = 11; }`,
}

// IsBuiltIn reports whether a registry knows the file without a reference.
func IsBuiltIn(name string) bool {
	return builtIn[name] != "" || strings.HasPrefix(name, "google/protobuf/")
}

// meaning is what a well-known message stands for.
type meaning uint8

const (
	record   meaning = iota
	wrapper          // its one field; Struct and ListValue are such too
	anyValue         // the field of its oneof that is set
	timestamp
	duration
	date
	timeOfDay
	binaryDecimal
	textDecimal
)

func (m meaning) transparent() bool { return m == wrapper || m == anyValue }

// meanings goes by a message's name and the kinds of its fields, since a schema may define the name otherwise.
var meanings = map[string]meaning{
	"google.protobuf.DoubleValue double": wrapper, "google.protobuf.FloatValue float": wrapper,
	"google.protobuf.Int64Value int64": wrapper, "google.protobuf.UInt64Value uint64": wrapper,
	"google.protobuf.Int32Value int32": wrapper, "google.protobuf.UInt32Value uint32": wrapper,
	"google.protobuf.BoolValue bool": wrapper, "google.protobuf.StringValue string": wrapper, "google.protobuf.BytesValue bytes": wrapper,
	"google.protobuf.Struct message": wrapper, "google.protobuf.ListValue message": wrapper,

	"google.protobuf.Value enum double string bool message message": anyValue,

	"google.protobuf.Timestamp int64 int32":         timestamp,
	"google.protobuf.Duration int64 int32":          duration,
	"google.type.Date int32 int32 int32":            date,
	"google.type.TimeOfDay int32 int32 int32 int32": timeOfDay,
	"google.type.Decimal string":                    textDecimal,
	"confluent.type.Decimal bytes uint32 int32":     binaryDecimal,
}

func meaningOf(message protoreflect.MessageDescriptor) meaning {
	signature := []string{string(message.FullName())}
	for i := range message.Fields().Len() {
		signature = append(signature, message.Fields().Get(i).Kind().String())
	}
	return meanings[strings.Join(signature, " ")]
}

// tagsOf returns those in a field's option confluent.field_meta.
func tagsOf(f protoreflect.FieldDescriptor) (tags []string) {
	const fieldMeta, metaTags = 1088, 3
	options, _ := proto.Marshal(f.Options()) // they were decoded or compiled, and so are valid
	for _, tag := range valuesOf(metaTags, slices.Concat(valuesOf(fieldMeta, options)...)) {
		tags = append(tags, string(tag))
	}
	return tags
}

// valuesOf returns each length-delimited value of a field in a message.
func valuesOf(field protowire.Number, message []byte) (values [][]byte) {
	for {
		number, wire, size := protowire.ConsumeField(message)
		if size < 0 {
			return values
		}
		if number == field && wire == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):size])
			values = append(values, value)
		}
		message = message[size:]
	}
}
