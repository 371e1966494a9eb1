//go:build unix

package dashboard_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// browser is one tab of a headless Chromium, driven by the DevTools protocol over a pair of pipes.
type browser struct {
	t        *testing.T
	requests *os.File
	answers  *bufio.Reader
	session  string
	sent     int
	// complaints are the browser's errors, such as breaches of the page's policy, and dialogs that a script opened.
	complaints []string
}

func startBrowser(t *testing.T) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	command := exec.Command(path, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--hide-scrollbars", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox")
	}
	theirRequests, requests, err := os.Pipe()
	check(t, err)
	answers, theirAnswers, err := os.Pipe()
	check(t, err)
	command.ExtraFiles, command.SysProcAttr = []*os.File{theirRequests, theirAnswers}, &syscall.SysProcAttr{Setpgid: true}
	check(t, command.Start())
	theirRequests.Close()
	theirAnswers.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
		requests.Close()
		answers.Close()
	})
	check(t, answers.SetDeadline(time.Now().Add(3*patience)))
	b := &browser{t: t, requests: requests, answers: bufio.NewReader(answers)}
	target := b.call("Target.createTarget", `{"url": "about:blank"}`).TargetID
	b.session = b.call("Target.attachToTarget", `{"targetId": %q, "flatten": true}`, target).SessionID
	b.call("Log.enable", "{}")
	b.call("Page.enable", "{}")
	return b
}

type answer struct {
	TargetID, SessionID string
	Data                []byte
	Result              struct{ Value json.RawMessage }
}

// call returns an empty answer on an error, as when a page is left during an evaluation.
func (b *browser) call(method, format string, args ...any) answer {
	b.t.Helper()
	b.sent++
	_, err := fmt.Fprintf(b.requests, `{"id": %d, "sessionId": %q, "method": %q, "params": %s}`+"\x00", b.sent, b.session, method, fmt.Sprintf(format, args...))
	check(b.t, err)
	for {
		line, err := b.answers.ReadBytes(0)
		check(b.t, err)
		var message struct {
			ID     int
			Method string
			Result answer
		}
		check(b.t, json.Unmarshal(line[:len(line)-1], &message))
		if message.ID == b.sent {
			return message.Result
		}
		if message.Method == "Log.entryAdded" && !strings.Contains(string(line), `"source":"network"`) || message.Method == "Page.javascriptDialogOpening" {
			b.complaints = append(b.complaints, string(line))
		}
	}
}

// text evaluates a JavaScript expression.
func (b *browser) text(expression string) (value string) {
	b.t.Helper()
	_ = json.Unmarshal(b.call("Runtime.evaluate", `{"expression": %s}`, must(json.Marshal("String("+expression+")"))).Result.Value, &value)
	return value
}

// await waits until the page shows all the texts.
func (b *browser) await(texts ...string) {
	b.t.Helper()
	for _, want := range texts {
		for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
			shown := b.text(`document.readyState == "complete" && document.body.innerText.replace(/\s+/g, " ")`)
			if strings.Contains(shown, want) {
				break
			}
			if time.Now().After(deadline) {
				b.t.Fatalf("the page does not say %q:\n%.5000s", want, shown)
			}
		}
	}
}

func (b *browser) visit(url string) { b.call("Page.navigate", `{"url": %q}`, url) }

func (b *browser) click(selector string) {
	b.text(fmt.Sprintf("document.querySelector(%q).click()", selector))
}

func (b *browser) search(text string) {
	b.text(`document.querySelector("[type=search]").focus()`)
	b.call("Input.insertText", `{"text": %q}`, text)
	b.call("Input.dispatchKeyEvent", `{"type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13}`)
}

// look checks that the page fits a wide and a narrow window, and keeps pictures if SCREENSHOTS names a folder.
func (b *browser) look(name string) {
	b.t.Helper()
	for width, scheme := range map[int]string{1200: "light", 390: "dark"} {
		b.call("Emulation.setDeviceMetricsOverride", `{"width": %d, "height": 800, "deviceScaleFactor": 1, "mobile": false}`, width)
		if needed := b.text("document.documentElement.scrollWidth"); needed != fmt.Sprint(width) {
			b.t.Errorf("%s needs %s pixels in a window of %d", name, needed, width)
		}
		if folder := os.Getenv("SCREENSHOTS"); folder != "" {
			b.call("Emulation.setEmulatedMedia", `{"features": [{"name": "prefers-color-scheme", "value": %q}]}`, scheme)
			picture := b.call("Page.captureScreenshot", `{"captureBeyondViewport": true, "clip": {"x": 0, "y": 0, "width": %d, "height": %s, "scale": 1}}`,
				width, b.text("Math.min(document.documentElement.scrollHeight, 2600)")).Data
			check(b.t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600))
		}
	}
}
