package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"pacstream/stream/decode"
)

// findFiles puts in place of each folder the files of records beneath it, and in place of each glob what it matches.
func findFiles(names []string, note func(string)) (all []string, err error) {
	for _, name := range names {
		found := []string{name}
		switch info, missing := os.Stat(name); {
		case name == "-":
		case missing == nil && info.IsDir():
			found, err = filesBeneath(name, note)
		case missing != nil && strings.ContainsAny(name, "*?[{"):
			found, err = filesMatching(name, note)
		}
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(found, func(a, b string) int { return strings.Compare(padNumbers(a), padNumbers(b)) })
		all = append(all, slices.Compact(found)...)
	}
	return all, nil
}

var digitRun = regexp.MustCompile(`\d+`)

// padNumbers makes month=2 come before month=10.
func padNumbers(path string) string {
	return digitRun.ReplaceAllStringFunc(path, func(digits string) string { return fmt.Sprintf("%020s", digits) }) + "\x00" + path
}

// isHidden follows Hadoop and Spark, which keep markers, checksums and unfinished output under such names.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// filesMatching takes hidden files only if the glob spells their first character.
func filesMatching(glob string, note func(string)) (found []string, err error) {
	matches, err := doublestar.FilepathGlob(glob, doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", glob, err)
	}
	split := func(path string) []string { return strings.Split(filepath.ToSlash(path), "/") }
	unasked := func(name string) bool {
		return isHidden(name) && !slices.ContainsFunc(split(glob), func(part string) bool {
			return part == name || isHidden(part) && doublestar.MatchUnvalidated(part, name)
		})
	}
	for _, match := range matches {
		inner := []string{match}
		switch info, _ := os.Stat(match); {
		case slices.ContainsFunc(split(match), unasked):
			continue
		case info != nil && info.IsDir() && strings.Contains(glob, "**"): // which reaches the files by itself
			continue
		case info != nil && info.IsDir():
			inner, err = filesBeneath(match, note)
		}
		if err != nil {
			return nil, err
		}
		found = append(found, inner...)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no file matches %s", glob)
	}
	return found, nil
}

func filesBeneath(folder string, note func(string)) (found []string, err error) {
	var others []string
	err = fs.WalkDir(os.DirFS(folder), ".", func(within string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, within)
		switch name := filepath.Base(within); {
		case err != nil:
			return fmt.Errorf("%s: %w", folder, err)
		case name == "_delta_log" || name == ".hoodie" || strings.HasSuffix(name, ".metadata.json"):
			return errors.New(folder + " holds a Delta, Hudi or Iceberg table, whose files may have rows that were since replaced; export it, or name the files")
		case within != "." && isHidden(name) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() || isHidden(name):
		case decode.IsRecordFile(name):
			found = append(found, path)
		default:
			others = append(others, path)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("the folder %s has no CSV, TSV, JSON, Avro or Parquet file; a glob such as '%s' takes files of any name", folder, filepath.Join(folder, "*"))
	case len(others) > 0:
		note(fmt.Sprintf("%s: passed over %d of its files for their extensions, such as %s", folder, len(others), others[0]))
	}
	return found, nil
}
