// Package sharedtest gives tests the reference data in the folder "shared" beside the repository, which not every
// checkout has. Without the folder a test skips. With it, a file that is missing fails the test.
package sharedtest

import (
	"os"
	"path/filepath"
	"testing"
)

// Folder returns where the folder belongs, and whether it is there.
func Folder() (path string, exists bool) {
	root, _ := os.Getwd()
	for !has(filepath.Join(root, "stream", "sharedtest")) && root != filepath.Dir(root) {
		root = filepath.Dir(root)
	}
	path = filepath.Join(root, "..", "shared")
	return path, has(path)
}

func has(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Glob returns the files in the folder that match a pattern such as "cases/*.yaml". There is at least one.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	folder, exists := Folder()
	if !exists {
		t.Skip("there is no reference data beside the repository")
	}
	paths, _ := filepath.Glob(filepath.Join(folder, pattern))
	if len(paths) == 0 {
		t.Fatalf("%s has no %s", folder, pattern)
	}
	return paths
}

// Path returns the path of a file in the folder.
func Path(t testing.TB, name string) string {
	t.Helper()
	return Glob(t, name)[0]
}

// Read returns the contents of a file in the folder.
func Read(t testing.TB, name string) string {
	t.Helper()
	contents, err := os.ReadFile(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(contents)
}
