package schemas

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

// SASL is a login. Mechanism is plain, scram-sha-256 or scram-sha-512.
type SASL struct {
	Mechanism string `yaml:"mechanism" required:"true" choices:"plain scram-sha-256 scram-sha-512"`
	User      string `yaml:"user" required:"true"`
	Password  Secret `yaml:"password" required:"true"`
}
