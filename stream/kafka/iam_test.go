package kafka

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"pacstream/schemas/spec"
)

const iamKey, iamSecret, iamRegion = "MADEUPKEY", "made-up-secret", "eu-west-1"

// isolateAWS leaves the SDK no credentials, and no way to ask a metadata service, STS or SSO for any.
func isolateAWS(t *testing.T) (credentialsFile string) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	credentialsFile = filepath.Join(t.TempDir(), "credentials")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "absent"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", credentialsFile)
	return credentialsFile
}

// signedToConnect checks a token by AWS's Signature Version 4, without the SDK.
func signedToConnect(token, session string) bool {
	text, _ := base64.RawURLEncoding.DecodeString(token)
	request, err := url.Parse(string(text))
	if err != nil || strings.Contains(string(text), iamSecret) {
		return false
	}
	query := request.Query()
	signature, date := query.Get("X-Amz-Signature"), query.Get("X-Amz-Date")
	query.Del("X-Amz-Signature")
	query.Del("User-Agent")
	signed, err := time.Parse("20060102T150405Z", date)
	scope := []string{signed.Format("20060102"), iamRegion, "kafka-cluster", "aws4_request"}
	if err != nil || time.Since(signed).Abs() > 15*time.Minute || query.Get("Action") != "kafka-cluster:Connect" ||
		query.Get("X-Amz-Credential") != iamKey+"/"+strings.Join(scope, "/") || query.Get("X-Amz-Security-Token") != session {
		return false
	}
	canonical := fmt.Sprintf("GET\n/\n%s\nhost:kafka.%s.amazonaws.com\n\nhost\n%x", query.Encode(), iamRegion, sha256.Sum256(nil))
	sum := []byte("AWS4" + iamSecret)
	for _, part := range append(scope, fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", date, strings.Join(scope, "/"), sha256.Sum256([]byte(canonical)))) {
		mac := hmac.New(sha256.New, sum)
		mac.Write([]byte(part))
		sum = mac.Sum(nil)
	}
	return signature == fmt.Sprintf("%x", sum)
}

func iamCluster(t *testing.T, session string) spec.Kafka {
	files, server := identity(t)
	brokers := bearerCluster(t, func(token, _ string) bool { return signedToConnect(token, session) }, kfake.TLS(server))
	return spec.Kafka{Brokers: brokers, TLS: &files, SASL: &spec.SASL{Mechanism: spec.AWSMSKIAM, Region: iamRegion}}
}

func TestIAMSignsWithTheEnvironmentsKey(t *testing.T) {
	isolateAWS(t)
	config := iamCluster(t, "")
	_, err := Dial(t.Context(), config)
	fails(t, err, nil, "cannot sign in to Amazon MSK")

	t.Setenv("AWS_ACCESS_KEY_ID", iamKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "another-secret")
	_, err = Dial(t.Context(), config)
	fails(t, err, ErrDenied, "refused the token")

	t.Setenv("AWS_SECRET_ACCESS_KEY", iamSecret)
	secured(t, config).relay(numbered(2), func() {})

	config.SASL.Region = "us-east-1"
	_, err = Dial(t.Context(), config)
	fails(t, err, ErrDenied, "refused the token")

	config.TLS = nil
	_, err = Dial(t.Context(), config)
	fails(t, err, nil, "needs TLS")
}

func TestIAMSignsWithAProfilesSession(t *testing.T) {
	const session = "made/up+session="
	profile := fmt.Sprintf("[monitor]\naws_access_key_id = %s\naws_secret_access_key = %s\naws_session_token = %s\n", iamKey, iamSecret, session)
	if err := os.WriteFile(isolateAWS(t), []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_PROFILE", "monitor")
	secured(t, iamCluster(t, session)).relay(numbered(2), func() {})
}
