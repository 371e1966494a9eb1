package spec

import "time"

// Kafka says how to reach the cluster.
type Kafka struct {
	Brokers        []string      `yaml:"brokers" as:"broker" required:"true" default:"127.0.0.1:9092"`
	TLS            *TLS          `yaml:"tls"`
	SASL           *SASL         `yaml:"sasl"`
	SessionTimeout time.Duration `yaml:"session_timeout" default:"30s" min:"100ms" max:"1h"`
}

// TLS holds paths of PEM files. With no CA the system's roots are trusted; Cert and Key make it mutual.
type TLS struct {
	CA         string `yaml:"ca" as:"path"`
	Cert       string `yaml:"cert" as:"path"`
	Key        string `yaml:"key" as:"path"`
	ServerName string `yaml:"server_name"`
}

// SASL is a login. Its mechanism says which of the other keys it has.
type SASL struct {
	Mechanism string `yaml:"mechanism" required:"true" choices:"plain scram-sha-256 scram-sha-512 oauthbearer aws-msk-iam"`
	User      string `yaml:"user"`
	Password  Secret `yaml:"password"`

	// For OAuthBearer.
	TokenURL     Secret            `yaml:"token_url" as:"url"`
	TokenTLS     *TLS              `yaml:"token_tls"`
	ClientID     string            `yaml:"client_id"`
	ClientSecret Secret            `yaml:"client_secret"`
	Scope        string            `yaml:"scope"`
	Audience     string            `yaml:"audience"`
	Extensions   map[string]string `yaml:"extensions"`

	Region string `yaml:"region"` // for AWSMSKIAM
}

// The mechanisms that log in with a token. The others take a user and a password.
const (
	OAuthBearer = "oauthbearer"
	AWSMSKIAM   = "aws-msk-iam"
)
