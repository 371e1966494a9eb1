package rulesfile

import (
	"fmt"
	"strings"
	"time"
)

// ParseShare reads a share from a command line as a rules file would: 30% or 0.3.
func ParseShare(text string) (float64, error) {
	share, err := parseShare(text)
	if err != nil {
		return 0, fmt.Errorf("it %w", err)
	}
	if share < 0 || share > 1 {
		return 0, fmt.Errorf("%s is not between 0%% and 100%%", text)
	}
	return share, nil
}

// ParseBrokers reads a list of brokers from a command line as a rules file would.
func ParseBrokers(text string) ([]string, error) {
	brokers, err := parseBrokers(text)
	return strings.Split(brokers, ","), err
}

// ParseDuration reads a length of time from a command line as a rules file would: 90s, 24h or 7d.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := parseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("it %w", err)
	}
	return duration, nil
}
