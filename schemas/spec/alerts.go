package spec

import "time"

// Alerts says who is told of the verdicts that alert.
type Alerts struct {
	Alertmanager *Alertmanager `yaml:"alertmanager"`
	Webhooks     []Webhook     `yaml:"webhooks" most:"100"`
	// DashboardURL is where people reach this monitor's pages. Alerts link to them.
	DashboardURL Secret `yaml:"dashboard_url" as:"url"`
}

// Alertmanager lists the instances of one Alertmanager cluster. Each gets every alert.
type Alertmanager struct {
	URLs        []Secret      `yaml:"urls" as:"url" required:"true" short:"true" most:"100"`
	Auth        *Auth         `yaml:"auth"`
	TLS         *TLS          `yaml:"tls"`
	Timeout     time.Duration `yaml:"timeout" default:"10s" min:"1ms"`
	Resend      time.Duration `yaml:"resend" default:"1m" min:"10ms"`
	ExpireAfter time.Duration `yaml:"expire_after" default:"24h"`
}

// Webhook is an address that gets each verdict that starts or ends an alert.
type Webhook struct {
	Name        Text              `yaml:"name" required:"true" unique:"true"`
	URL         Secret            `yaml:"url" as:"url" required:"true"`
	Auth        *Auth             `yaml:"auth"`
	Headers     map[string]Secret `yaml:"headers"`
	TLS         *TLS              `yaml:"tls"`
	Timeout     time.Duration     `yaml:"timeout" default:"10s" min:"1ms"`
	Concurrency int               `yaml:"concurrency" default:"32" min:"1" max:"256"`
	// Causes adds the event that says where an incident's failures are. A receiver that expects only verdicts would misread it.
	Causes bool `yaml:"causes"`
}

// Auth is a bearer token, or a user and password.
type Auth struct {
	Token    Secret `yaml:"token"`
	User     string `yaml:"user"`
	Password Secret `yaml:"password"`
}
