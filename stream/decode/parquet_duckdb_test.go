package decode

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"pacstream/engine/must"
	"pacstream/schemas/spec"
	"pacstream/stream/sharedtest"
)

func TestParquetAgreesWithDuckDB(t *testing.T) {
	interpreter := os.Getenv("PACSTREAM_TEST_DUCKDB")
	if interpreter == "" {
		t.Skip("needs PACSTREAM_TEST_DUCKDB, a Python that has duckdb")
	}
	var others []string
	if _, exists := sharedtest.Folder(); exists {
		others = sharedtest.Glob(t, "data/parquet/*.parquet")
	}
	python := exec.Command(interpreter, append([]string{"testdata/duckdb_rows.py", t.TempDir()}, others...)...)
	python.Stderr = os.Stderr
	var files map[string][]string
	if err := json.Unmarshal(must.Get(python.Output()), &files); err != nil {
		t.Fatal(err)
	}
	for path, records := range files {
		t.Run(filepath.Base(path), func(t *testing.T) {
			contents := must.Get(os.ReadFile(path))
			if filepath.Base(path) == "int96_from_spark.parquet" { // DuckDB refuses its last value, which is past the year 9999
				expectRows(t, readFile(path, string(contents), spec.Input{}, fields("a:string")), "2024-01-01T20:34:56.123456Z",
					"2024-01-01T01:00:00Z", "9999-12-31T03:00:00Z", "2024-12-30T23:00:00Z", "null", "wrong")
				return
			}
			expectSameAsJSON(t, path, contents, records)
		})
	}
}
