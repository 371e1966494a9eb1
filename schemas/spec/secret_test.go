package spec

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
)

func TestSecretIsHiddenFromEveryPrinter(t *testing.T) {
	login := SASL{User: "me", Password: NewSecret("hunter2")}
	unexported := struct{ login SASL }{login}
	var out strings.Builder
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
		fmt.Fprintf(&out, verb+verb+verb, login, &login, unexported)
	}
	if err := json.NewEncoder(&out).Encode(login); err != nil {
		t.Fatal(err)
	}
	slog.New(slog.NewTextHandler(&out, nil)).Info("login", "login", login, "password", login.Password)
	if strings.Contains(out.String(), "hunter2") || login.Password.Reveal() != "hunter2" {
		t.Errorf("printed %s; revealed %q", &out, login.Password.Reveal())
	}
}
