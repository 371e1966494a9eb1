package rulesfile

import (
	"reflect"
	"regexp"
	"slices"

	"pacstream/schemas/spec"
)

// What RFC 7628 allows in an extension.
var (
	extensionName  = regexp.MustCompile(`^[A-Za-z]+$`)
	extensionValue = regexp.MustCompile(`^[ -~]+$`)
)

// settleSASL checks that a login has the keys of its mechanism, and no others.
func settleSASL(n *node, login *spec.SASL) error {
	required, optional := []string{"user", "password"}, []string(nil)
	switch login.Mechanism {
	case spec.OAuthBearer:
		required, optional = []string{"token_url", "client_id", "client_secret"}, []string{"token_tls", "scope", "audience", "extensions"}
	case spec.AWSMSKIAM:
		required = []string{"region"}
	}
	for _, k := range keysOf(reflect.TypeFor[spec.SASL]()) {
		if n.has(k.name) && !k.is("required") && !slices.Contains(required, k.name) && !slices.Contains(optional, k.name) {
			return n.get(k.name).Errorf("the mechanism %s does not use %s; %s", login.Mechanism, k.name, suggest("", slices.Concat(required, optional)))
		}
	}
	for _, name := range required {
		if !n.has(name) {
			return n.Errorf("the key %q is missing here", name)
		}
	}
	if len(login.Extensions) == 0 {
		return nil
	}
	for _, e := range n.get("extensions").entries {
		if !extensionName.MatchString(e.key.Value) || e.key.Value == "auth" {
			return e.key.Errorf("an extension's name has only ASCII letters, and is not auth")
		}
		if !extensionValue.MatchString(login.Extensions[e.key.Value]) {
			return e.value.Errorf("an extension's value is one line of printable ASCII")
		}
	}
	return nil
}
