package output

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/linkedin/goavro/v2"

	"pacstream/engine/lists"
	"pacstream/schemas"
)

// JSONReader returns a function that gives the JSON of a published record of one kind. It goes by the first byte, since
// a topic keeps the records of an earlier output format, and it knows the Avro schemas of earlier releases.
func JSONReader(kind schemas.Published) func(value []byte) ([]byte, error) {
	compile := sync.OnceValues(func() ([]*goavro.Codec, error) {
		return lists.TryMap(append([]string{kind.AvroSchema()}, schemas.EarlierAvroSchemas(kind)...), goavro.NewCodecForStandardJSONFull)
	})
	return func(value []byte) ([]byte, error) {
		if bytes.HasPrefix(value, []byte("{")) {
			return value, nil
		}
		codecs, failure := compile()
		for _, codec := range codecs {
			native, err := readAvro(codec, value)
			if err == nil {
				return codec.TextualFromNative(nil, native)
			}
			failure = cmp.Or(failure, err)
		}
		return nil, fmt.Errorf("not a record that pacstream wrote: %w", failure)
	}
}

func readAvro(codec *goavro.Codec, value []byte) (any, error) {
	const registryPrefix = 5
	read := codec.NativeFromSingle
	if len(value) > registryPrefix && value[0] == 0 {
		read, value = codec.NativeFromBinary, value[registryPrefix:]
	}
	native, rest, err := read(value)
	if err == nil && len(rest) > 0 {
		err = errors.New("bytes are left over")
	}
	return native, err
}
