package kafka

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// newestVersions asks a broker how far it goes with each request, of which kafka-go keeps only what it can speak itself.
func (c *Client) newestVersions(ctx context.Context, address string) (map[kmsg.Key]int16, error) {
	c.mu.Lock()
	newest := c.versions[address]
	c.mu.Unlock()
	if newest != nil {
		return newest, nil
	}
	response, err := ask[*apiversions.Response](ctx, c, address, 0, &apiversions.Request{})
	if err != nil {
		return nil, err
	}
	if err := (access{"Describe", "broker", address}).check(response.ErrorCode, ""); err != nil {
		return nil, err
	}
	newest = map[kmsg.Key]int16{}
	for _, api := range response.ApiKeys {
		newest[kmsg.Key(api.ApiKey)] = api.MaxVersion
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.versions[address] = newest
	return newest, nil
}

// apiKey tells kafka-go which request a connection is for.
type apiKey int16

//nolint:revive // kafka-go chose the name
func (k apiKey) ApiKey() protocol.ApiKey { return protocol.ApiKey(k) }

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))

// askInPlace makes one attempt at a request whose version is set. It serves where kafka-go lacks topic ids, or would
// copy every record. The response points into buffer. An abandoned exchange may go on writing to that, so only one
// that succeeds gives it back.
func askInPlace[Response kmsg.Response](ctx context.Context, c *Client, address string, wait time.Duration, request kmsg.Request, buffer *[]byte) (none Response, err error) {
	response, data := request.ResponseKind(), reusable(*buffer)
	*buffer = nil
	_, err = c.roundTrip(ctx, address, apiKey(request.Key()), wait, func(conn *protocol.Conn, _ int16, progress func()) (_ protocol.Message, err error) {
		if _, err := conn.Write(formatter.AppendRequest(nil, request, 0)); err != nil {
			return nil, err
		}
		data, err = readFrame(conn, data, progress)
		if err != nil {
			return nil, err
		}
		body := kbin.Reader{Src: data}
		if response.IsFlexible() {
			kmsg.SkipTags(&body)
		}
		return nil, response.ReadFrom(body.Src)
	})
	if err != nil {
		return none, err
	}
	*buffer = data
	return response.(Response), nil
}

// readFrame returns what follows the correlation id of a response.
func readFrame(conn io.Reader, buffer []byte, progress func()) ([]byte, error) {
	var head [8]byte // size and correlation id
	if _, err := io.ReadFull(conn, head[:]); err != nil {
		return nil, err
	}
	size := int64(binary.BigEndian.Uint32(head[:])) - 4
	if size < 0 || size > maxBatchBytes+fetchBytes {
		return nil, fmt.Errorf("a response of %d bytes is past the limit of %d MiB", size, maxBatchBytes>>20)
	}
	if int64(cap(buffer)) < size {
		buffer = make([]byte, size+size/16) // The next full fetch will be about as large.
	}
	buffer = buffer[:size]
	for part := range slices.Chunk(buffer, 256<<10) {
		progress()
		if _, err := io.ReadFull(conn, part); err != nil {
			return nil, err
		}
	}
	return buffer, nil
}
