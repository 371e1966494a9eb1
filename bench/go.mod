module pacstream/bench

go 1.26.0

require (
	github.com/linkedin/goavro/v2 v2.15.0
	github.com/twmb/franz-go v1.22.5
	github.com/twmb/franz-go/pkg/kadm v1.20.1
	golang.org/x/sync v0.25.0
	google.golang.org/protobuf v1.36.12
	pacstream v0.0.0
)

require (
	github.com/golang/snappy v0.0.1 // indirect
	github.com/itchyny/timefmt-go v0.1.9 // indirect
	github.com/klauspost/compress v1.21.0 // indirect
	github.com/pierrec/lz4/v4 v4.2.1 // indirect
	github.com/twmb/franz-go/pkg/kmsg v1.15.3 // indirect
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/go-air/gini v1.0.4
	github.com/hashicorp/golang-lru/v2 v2.0.7 // indirect
	golang.org/x/sys v0.51.0
	golang.org/x/text v0.45.0 // indirect
)

replace pacstream => ../
