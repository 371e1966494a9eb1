package rulesfile

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"pacstream/schemas/spec"
)

func (r *reader) readMatch(n *node, into *spec.Match, k key) error {
	pairs := n.entries
	if n.shape != mapping {
		for _, item := range n.asList() {
			pairs = append(pairs, entry{item, item})
		}
	}
	if len(pairs) == 0 {
		return n.Errorf("match needs a field, such as order_id")
	}
	*into = make(spec.Match, len(pairs))
	for i, pair := range pairs {
		(*into)[i].Theirs = r.composed(pair.key.Text)
		if err := r.readScalar(pair.value, reflect.ValueOf(&(*into)[i].Ours).Elem(), k); err != nil {
			return err
		}
		if n.shape != mapping {
			(*into)[i].Theirs = (*into)[i].Ours
		}
	}
	return nil
}

func parseWindow(text string) (time.Duration, error) {
	if strings.EqualFold(text, "all") {
		return spec.All, nil
	}
	return parseDuration(text)
}

func parseBytes(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 {
		return 0, errors.New("is not a size such as 512MiB or 4GiB")
	}
	return int64(size), nil
}
