// Package must shortens the handling of errors in tests.
package must

import "testing"

// Get returns the value of a call that must not fail. It panics if it did.
func Get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Pass ends the test if there is an error.
func Pass(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
