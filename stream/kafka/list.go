package kafka

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Topics lists, in order, those that the client may describe.
func (c *Client) Topics(ctx context.Context) (topics []string, err error) {
	err = c.retry(ctx, func() error {
		return c.withAnyBroker(func(address string) error {
			newest, err := c.newestVersions(ctx, address)
			if err != nil {
				return err
			}
			const newestNeeded = 9
			request := &kmsg.MetadataRequest{Version: min(newest[kmsg.Metadata], newestNeeded)}
			response, err := askInPlace[*kmsg.MetadataResponse](ctx, c, address, 0, request, new([]byte))
			if err != nil {
				return err
			}
			if len(response.Brokers) == 0 {
				return transient{fmt.Errorf("broker %s is not ready", address)}
			}
			for _, topic := range response.Topics {
				if topic.Topic != nil {
					topics = append(topics, *topic.Topic)
				}
			}
			return nil
		})
	})
	slices.Sort(topics)
	return topics, err
}
