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

	"pacstream/engine/must"
)

// browser is one tab of a headless Chromium, driven by the DevTools protocol over a pair of pipes.
type browser struct {
	t        *testing.T
	requests *os.File
	pipe     *os.File // of the answers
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
	must.Pass(t, err)
	answers, theirAnswers, err := os.Pipe()
	must.Pass(t, err)
	command.ExtraFiles, command.SysProcAttr = []*os.File{theirRequests, theirAnswers}, &syscall.SysProcAttr{Setpgid: true}
	must.Pass(t, command.Start())
	theirRequests.Close()
	theirAnswers.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
		requests.Close()
		answers.Close()
	})
	b := &browser{t: t, requests: requests, pipe: answers, answers: bufio.NewReader(answers)}
	target := b.call("Target.createTarget", `{"url": "about:blank"}`).TargetID
	b.session = b.call("Target.attachToTarget", `{"targetId": %q, "flatten": true}`, target).SessionID
	b.call("Log.enable", "{}")
	b.call("Page.enable", "{}")
	b.call("Runtime.enable", "{}")
	b.call("Emulation.setFocusEmulationEnabled", `{"enabled": true}`)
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
	must.Pass(b.t, b.pipe.SetDeadline(time.Now().Add(patience)))
	_, err := fmt.Fprintf(b.requests, `{"id": %d, "sessionId": %q, "method": %q, "params": %s}`+"\x00", b.sent, b.session, method, fmt.Sprintf(format, args...))
	must.Pass(b.t, err)
	for {
		line, err := b.answers.ReadBytes(0)
		must.Pass(b.t, err)
		var message struct {
			ID     int
			Method string
			Result answer
		}
		must.Pass(b.t, json.Unmarshal(line[:len(line)-1], &message))
		if message.ID == b.sent {
			return message.Result
		}
		if message.Method == "Log.entryAdded" && !strings.Contains(string(line), `"source":"network"`) ||
			message.Method == "Runtime.exceptionThrown" || message.Method == "Page.javascriptDialogOpening" {
			b.complaints = append(b.complaints, string(line))
		}
	}
}

// text evaluates a JavaScript expression.
func (b *browser) text(expression string) (value string) {
	b.t.Helper()
	_ = json.Unmarshal(b.call("Runtime.evaluate", `{"expression": %s, "awaitPromise": true}`, must.Get(json.Marshal("Promise.resolve("+expression+").then(String)"))).Result.Value, &value)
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

// want checks what a JavaScript expression gives.
func (b *browser) want(expression, want string) {
	b.t.Helper()
	if got := b.text(expression); got != want {
		b.t.Errorf("%s\n got %q\nwant %q", expression, got, want)
	}
}

// until waits for a JavaScript condition.
func (b *browser) until(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); b.text(condition) != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatal("gave up waiting for", condition)
		}
	}
}

// shown is the text of the first element that matches, as it is seen.
func shown(selector string) string {
	return fmt.Sprintf(`document.querySelector(%q).innerText.replace(/\s+/g, " ").trim()`, selector)
}

// all joins the texts of the elements that match and are displayed.
func all(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => getComputedStyle(e).display != "none").map(e => e.textContent.trim()).join("|")`, selector)
}

// leave does something that loads another page, and waits for that.
func (b *browser) leave(act func()) {
	b.t.Helper()
	b.text("window.left = true")
	act()
	b.until(`!window.left && document.readyState == "complete"`)
}

func (b *browser) visit(url string) {
	b.t.Helper()
	b.leave(func() { b.call("Page.navigate", `{"url": %q}`, url) })
}

// follow opens a link by keyboard.
func (b *browser) follow(selector string) {
	b.t.Helper()
	b.focus(selector)
	b.leave(func() { b.press("Enter") })
}

func (b *browser) focus(selector string) {
	b.text(fmt.Sprintf("document.querySelector(%q).focus()", selector))
}

func (b *browser) press(key string) {
	code, text := map[string]int{"Tab": 9, "Enter": 13, "ArrowRight": 39}[key], map[string]string{"Enter": "\r"}[key]
	for _, kind := range []string{"keyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", `{"type": %q, "key": %q, "text": %q, "windowsVirtualKeyCode": %d}`, kind, key, text, code)
	}
}

// tap touches the middle of an element.
func (b *browser) tap(selector string) {
	point := b.text(fmt.Sprintf(`(e => (e.scrollIntoView({block: "center"}), e = e.getBoundingClientRect(),
		JSON.stringify({x: e.x + e.width / 2, y: e.y + e.height / 2})))(document.querySelector(%q))`, selector))
	b.call("Input.dispatchTouchEvent", `{"type": "touchStart", "touchPoints": [%s]}`, point)
	b.call("Input.dispatchTouchEvent", `{"type": "touchEnd", "touchPoints": []}`)
}

const phone, desktop = 360, 1200

func (b *browser) resize(width int) {
	b.call("Emulation.setDeviceMetricsOverride", `{"width": %d, "height": 700, "deviceScaleFactor": 1, "mobile": false}`, width)
}

// refresh does at once what the page's timer would.
func (b *browser) refresh() { b.text("refresh()") }

func (b *browser) search(text string) {
	b.t.Helper()
	b.focus("#search")
	b.text("document.activeElement.select()")
	b.call("Input.insertText", `{"text": %s}`, must.Get(json.Marshal(text)))
	b.leave(func() { b.press("Enter") })
}

// look checks that the page fits a wide and a narrow window, and keeps pictures if SCREENSHOTS names a folder.
func (b *browser) look(name string) {
	b.t.Helper()
	defer b.resize(phone)
	for width, scheme := range map[int]string{desktop: "light", phone: "dark"} {
		b.resize(width)
		b.want(`[...document.querySelectorAll("article :is(td, text), .panel td")].filter(e => {
			const own = e.getBoundingClientRect(), card = e.closest("article, .panel").getBoundingClientRect();
			const next = e.matches(".columns :first-child") && e.parentNode.lastChild.getBoundingClientRect();
			return e.checkVisibility() && own.width && (own.left < card.left || own.right > card.right || own.bottom > card.bottom || next && own.right > next.left);
		}).map(e => e.textContent)`, "")
		if needed := b.text("document.documentElement.scrollWidth"); needed != fmt.Sprint(width) {
			b.t.Errorf("%s needs %s pixels in a window of %d", name, needed, width)
		}
		if folder := os.Getenv("SCREENSHOTS"); folder != "" {
			b.call("Emulation.setEmulatedMedia", `{"features": [{"name": "prefers-color-scheme", "value": %q}]}`, scheme)
			picture := b.call("Page.captureScreenshot", `{"captureBeyondViewport": true, "clip": {"x": 0, "y": 0, "width": %d, "height": %s, "scale": 1}}`,
				width, b.text("Math.min(document.documentElement.scrollHeight, 2600)")).Data
			must.Pass(b.t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600))
		}
	}
}
