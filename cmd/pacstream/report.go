package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/dashboard"
	"pacstream/stream/decode"
)

// reportFlags say how the result of a finite input is given, and gather what that needs on the way.
type reportFlags struct {
	asJSON, timeline bool
	html             string
	verdicts         []schemas.Verdict
	letters          []schemas.DeadLetter
}

func (f *reportFlags) register(command *cobra.Command) {
	command.Flags().BoolVar(&f.asJSON, "json", false, "print the status document")
	command.Flags().Func("html", "also write the dashboard's charts to this `FILE`, which ends in .html", f.setHTML)
}

// setHTML insists on the extension, so that a forgotten name does not overwrite the input that follows the flag.
func (f *reportFlags) setHTML(name string) error {
	if extension := strings.ToLower(filepath.Ext(name)); extension != ".html" && extension != ".htm" {
		return errors.New("the name must end in .html")
	}
	f.html = name
	return nil
}

// rejected lists the first few rejected records, here and in the page.
func (f *reportFlags) rejected() func(string, decode.Skip) {
	list := new(fileFlags).files(nil).Rejected
	return func(source string, skip decode.Skip) {
		list(source, skip)
		if len(f.letters) < rejectionsListed {
			f.letters = append(f.letters, schemas.DeadLetter{Place: fmt.Sprintf("%s:%d", source, skip.Offset), Cause: skip.Detail})
		}
	}
}

func (f *reportFlags) writeHTML(m *monitor.Monitor, decider *monitor.Decider, view operators.View) error {
	if f.html == "" {
		return nil
	}
	file, err := os.Create(f.html)
	if err != nil {
		return err
	}
	return errors.Join(dashboard.Write(file, m, decider.Details(view), f.letters), file.Close())
}

func (f *reportFlags) published(output schemas.Published) {
	if v, ok := output.(schemas.Verdict); ok && f.timeline {
		f.verdicts = append(f.verdicts, v)
	}
}

func (f *reportFlags) print(out io.Writer, m *monitor.Monitor, status *operators.Report, asText func(io.Writer, *operators.Report) error) error {
	if f.timeline {
		status.Timeline = inTimeOrder(f.verdicts, m.Rules)
	}
	if f.asJSON {
		return status.WriteJSON(out, jsonIndent)
	}
	return asText(out, status)
}
