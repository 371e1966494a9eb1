//go:build !amd64

package avro

const hasAVX2 = false

var varintsAVX2 = varintsPortable // never called: this only lets the dispatch compile
