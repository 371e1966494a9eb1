// Package dashboard shows a monitor to a person: as pages that a running monitor serves, and as one file.
//
// Pages are html/template and inline SVG. They load nothing, and their policy allows only their own style and script.
package dashboard

import (
	"bufio"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
)

var (
	//go:embed page.html
	pageText string
	//go:embed rule.html
	ruleText string
	//go:embed sections.html
	sectionsText string
	//go:embed list.html
	listText string
	//go:embed style.css
	style string
	//go:embed refresh.js
	script string
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(words).Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"policy": policy,
	}).Parse(pageText + ruleText + sectionsText + listText))
})

func policy() string {
	digest := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return base64.StdEncoding.EncodeToString(sum[:])
	}
	return fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'; script-src 'sha256-%s'; img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'",
		digest(style), digest(script))
}

func render(to io.Writer, name string, data any) error {
	out := bufio.NewWriter(to)
	if err := templates().ExecuteTemplate(out, name, data); err != nil {
		return err
	}
	return out.Flush()
}

// Write writes every rule, with its details, as one page. The status must have details.
func Write(to io.Writer, m *monitor.Monitor, status *operators.Report, letters []schemas.DeadLetter) error {
	p := &page{Letters: letters}
	p.fillFile(m, status)
	p.name()
	return render(to, "page", p)
}

// Source is a running monitor.
type Source interface {
	Inspect(context.Context, func(*monitor.Monitor, *operators.Report)) error
	DeadLetters(context.Context) ([]schemas.DeadLetter, error)
}

// readTimeout turns an unreachable cluster into a page that says so.
const readTimeout = 10 * time.Second

// Serve answers with the page that the query asks for. The stalls are the ways in which verdicts have stopped coming.
// Home is the relative address of the list of monitors, if there is one.
func Serve(w http.ResponseWriter, r *http.Request, source Source, stalls []string, home string) {
	ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
	defer cancel()
	p := &page{frame: frame{Live: true, Stalls: stalls}, Query: parseQuery(r.URL.Query()), Home: home}
	code := http.StatusOK
	err := source.Inspect(ctx, p.fillLive)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %v", readTimeout)
	}
	switch {
	case err != nil:
		code, p.Stalls = http.StatusServiceUnavailable, append(p.Stalls, "the monitor's state cannot be read: "+err.Error())
	case p.Query.Rule != "" && len(p.Cards) == 0:
		code = http.StatusNotFound
	case p.Query.Rule == "" && p.Status.Rejected > 0:
		p.Letters, p.LettersError = source.DeadLetters(ctx)
	}
	p.name()
	respond(w, r, code, "page", p)
}

func respond(w http.ResponseWriter, r *http.Request, code int, name string, data any) {
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", policy()+"; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	w.WriteHeader(code)
	if err := render(w, name, data); err != nil && r.Context().Err() == nil {
		slog.WarnContext(r.Context(), "a page of the dashboard was cut short", "error", err)
	}
}
