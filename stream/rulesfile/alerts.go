package rulesfile

import (
	"net/url"
	"os"
	"regexp"
	"strings"
	"unicode"

	"pacstream/schemas/spec"
)

// readURL reads a receiver's address. Any part of it may be a secret, so no error shows it.
func (r *reader) readURL(n *node, into *spec.Secret, k key) error {
	var text spec.Text
	var err error
	if n.isReference("file") {
		text, err = r.readReference(n, "file")
	} else {
		if err := n.expect(k, scalar); err != nil {
			return err
		}
		if typesPassword(n) {
			return n.Errorf("a password may not be typed into the URL; set user and password under auth, and for the password %s", passwordHint)
		}
		text, err = expand(n.Text, os.LookupEnv)
	}
	if err != nil {
		return err
	}
	typed := strings.TrimSpace(text.Value)
	if strings.Contains(typed, ",http://") || strings.Contains(typed, ",https://") {
		return n.Errorf("this holds several URLs; give each an entry of its own")
	}
	if address, err := url.Parse(typed); err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return n.Errorf("%s must look like https://HOST:PORT/PATH", k.name)
	}
	*into = spec.NewSecret(typed)
	return nil
}

var loginBeforeHost = regexp.MustCompile(`^[^/]*//[^/?:]*:[^/?]+@`)

func typesPassword(n *node) bool { return loginBeforeHost.MatchString(withoutVariables(n.Text)) }

func settleAlertmanager(n *node, a *spec.Alertmanager) error {
	if a.ExpireAfter < 2*a.Resend {
		return n.Errorf("expire_after must be at least twice resend, or alerts would resolve while they fire")
	}
	return nil
}

func settleAuth(n *node, auth *spec.Auth) error {
	switch token := auth.Token.Reveal(); {
	case token == "" && auth.User == "":
		return n.Errorf("auth needs a token that is not empty, or a user and a password")
	case token != "" && (auth.User != "" || auth.Password.Reveal() != ""):
		return n.Errorf("auth takes a token, or a user and a password, but not both")
	case strings.ContainsFunc(token, unicode.IsControl):
		return n.get("token").Errorf("the token holds a line break or another control character")
	}
	return nil
}

var headerName = regexp.MustCompile(`^[\w.-]+$`)

func settleWebhook(n *node, webhook *spec.Webhook) error {
	if !topicName.MatchString(webhook.Name.Value) {
		return webhook.Name.Errorf(`a webhook's name appears in logs and metrics; use only ASCII letters, digits, ".", "_" and "-"`)
	}
	if len(webhook.Headers) == 0 {
		return nil
	}
	for _, e := range n.get("headers").entries {
		if !headerName.MatchString(e.key.Value) {
			return e.key.Errorf("this is not the name of an HTTP header, such as X-Api-Key")
		}
		if strings.ContainsFunc(webhook.Headers[e.key.Value].Reveal(), unicode.IsControl) {
			return e.value.Errorf("the header holds a line break or another control character")
		}
	}
	return nil
}
