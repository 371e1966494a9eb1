package offline

import (
	"fmt"
	"io"
	"os"
	"slices"
)

// Spool prepares for several passes. It copies the inputs that can be read only once, such as standard input and
// pipes, to temporary files.
func (f *Files) Spool() (remove func(), err error) {
	open := f.Open
	copies := map[string]*os.File{}
	remove = func() {
		for _, file := range copies {
			file.Close()
			os.Remove(file.Name())
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(f.Names))) {
		if info, err := os.Stat(name); name != "-" && (err != nil || info.Mode().IsRegular()) {
			continue
		}
		copies[name], err = copyAside(open, name)
		if err != nil {
			delete(copies, name)
			remove()
			return nil, err
		}
	}
	f.Open = func(name string) (io.ReadCloser, error) {
		if file := copies[name]; file != nil {
			_, err := file.Seek(0, io.SeekStart)
			return io.NopCloser(file), err
		}
		return open(name)
	}
	return remove, nil
}

func copyAside(open func(string) (io.ReadCloser, error), name string) (*os.File, error) {
	input, err := open(name)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	file, err := os.CreateTemp("", "pacstream-")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, no interrupt then leaves records behind.
	os.Remove(file.Name())
	if _, err := io.Copy(file, input); err != nil {
		file.Close()
		os.Remove(file.Name())
		return nil, fmt.Errorf("copying %s aside, to read it twice: %w", name, err)
	}
	return file, nil
}
