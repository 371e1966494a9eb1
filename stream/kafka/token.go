package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/cenkalti/backoff/v5"
	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"pacstream/schemas/spec"
	"pacstream/stream/tlsfiles"
)

const (
	tokenTimeout = 10 * time.Second
	// assumedLife is that of a token whose issuer does not say.
	assumedLife = 5 * time.Minute
)

// tokenSource gets a new token. Its errors are transient or ErrDenied, and hold no secret.
type tokenSource func(context.Context) (token spec.Secret, expires time.Time, err error)

// clientCredentials gets tokens by OAuth's grant of that name.
func clientCredentials(login *spec.SASL) (tokenSource, error) {
	secure, err := tlsfiles.Load(login.TokenTLS)
	if err != nil {
		return nil, fmt.Errorf("token_tls: %w", err)
	}
	client := &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, DisableKeepAlives: true},
		// A redirect would send the secret on to another server.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	config := &clientcredentials.Config{
		TokenURL: login.TokenURL.Reveal(), ClientID: login.ClientID, ClientSecret: login.ClientSecret.Reveal(), Scopes: strings.Fields(login.Scope),
	}
	if login.Audience != "" {
		config.EndpointParams = url.Values{"audience": {login.Audience}}
	}
	return func(ctx context.Context) (spec.Secret, time.Time, error) {
		token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
		if err != nil {
			return spec.Secret{}, time.Time{}, explainTokenServer(err)
		}
		return spec.NewSecret(token.AccessToken), token.Expiry, nil
	}, nil
}

// oauthErrors are the codes of RFC 6749. Any other text from a token server may quote the request.
var oauthErrors = []string{"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type", "invalid_scope"}

func explainTokenServer(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return transient{fmt.Errorf("the server at token_url is unreachable: %w", failed.Err)}
	}
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return transient{errors.New("the server at token_url gave an answer that is not an OAuth token")}
	}
	status := refusal.Response.StatusCode
	answer := fmt.Sprintf("the server at token_url answered %d %s", status, http.StatusText(status))
	if slices.Contains(oauthErrors, refusal.ErrorCode) {
		answer += " (" + refusal.ErrorCode + ")"
	}
	if status != http.StatusBadRequest && status != http.StatusUnauthorized {
		return transient{errors.New(answer)}
	}
	return fmt.Errorf("%w: %s: check client_id, client_secret, scope and audience", ErrDenied, answer)
}

// mskIAM signs tokens with whichever credentials the AWS SDK finds.
func mskIAM(region string) tokenSource {
	return func(ctx context.Context) (spec.Secret, time.Time, error) {
		token, expires, err := signer.GenerateAuthToken(ctx, region)
		if err != nil {
			err = transient{fmt.Errorf("cannot sign in to Amazon MSK: %w", err)}
		}
		return spec.NewSecret(token), time.UnixMilli(expires), err
	}
}

// bearerLogin is SASL OAUTHBEARER (RFC 7628). All connections share a token, which is renewed at three quarters of its life.
type bearerLogin struct {
	source     tokenSource
	extensions map[string]string

	renewing     sync.Mutex
	mu           sync.Mutex
	current      *bearerToken // nil if there is none
	accepted     bool         // some token was
	refusedSince time.Time    // zero if the last login succeeded
}

type bearerToken struct {
	value            spec.Secret
	renewAt, expires time.Time
}

func (*bearerLogin) Name() string { return "OAUTHBEARER" }

func (b *bearerLogin) token() *bearerToken {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.current
}

// renew returns a token that is not yet due for renewal.
func (b *bearerLogin) renew(ctx context.Context) (*bearerToken, error) {
	b.renewing.Lock()
	defer b.renewing.Unlock()
	if token := b.token(); token != nil && time.Now().Before(token.renewAt) {
		return token, nil
	}
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	asked := time.Now()
	value, expires, err := b.source(ctx)
	if err != nil {
		return nil, err
	}
	if expires.IsZero() {
		expires = asked.Add(assumedLife)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.current = &bearerToken{value: value, renewAt: asked.Add(expires.Sub(asked) * 3 / 4), expires: expires}
	return b.current, nil
}

// keepRenewed calls renewed after each renewal, until ctx ends. While that fails, the old token serves.
func (b *bearerLogin) keepRenewed(ctx context.Context, token *bearerToken, renewed func()) {
	const soonest = time.Second
	for sleep(ctx, max(time.Until(token.renewAt), soonest)) {
		next, err := backoff.Retry(ctx, func() (*bearerToken, error) { return b.renew(ctx) },
			backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
				slog.WarnContext(ctx, "cannot renew the token for Kafka; still trying", "cause", err)
			}))
		if err == nil {
			token = next
			renewed()
		}
	}
}

func (b *bearerLogin) Start(ctx context.Context) (_ sasl.StateMachine, greeting []byte, err error) {
	token := b.token()
	if token == nil || time.Now().After(token.expires) {
		token, err = b.renew(ctx)
		if err != nil {
			return nil, nil, err
		}
	}
	greeting = fmt.Appendf(nil, "n,,\x01auth=Bearer %s\x01", token.value.Reveal())
	for _, name := range slices.Sorted(maps.Keys(b.extensions)) {
		greeting = fmt.Appendf(greeting, "%s=%s\x01", name, b.extensions[name])
	}
	return b, append(greeting, 1), nil
}

// Next takes the broker's answer, which is empty if it accepts the token.
func (b *bearerLogin) Next(_ context.Context, answer []byte) (done bool, reply []byte, err error) {
	if len(answer) > 0 {
		return false, nil, kafkago.SASLAuthenticationFailed
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.accepted, b.refusedSince = true, time.Time{}
	return true, nil, nil
}

// explainRefusal drops the token, since it may have been revoked, or have expired by the broker's clock. A refusal lasts
// if no token was ever accepted, or once new ones have been refused for a while.
func (b *bearerLogin) explainRefusal(address string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.current = nil
	if b.refusedSince.IsZero() {
		b.refusedSince = time.Now()
	}
	if b.accepted && time.Since(b.refusedSince) < 3*tokenTimeout {
		return transient{fmt.Errorf("broker %s refused the token", address)}
	}
	return fmt.Errorf("%w: broker %s refused the token: check that it trusts the token's issuer and audience, or the IAM identity", ErrDenied, address)
}
