package rulesfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestMistakesInAlertsShowNoSecret(t *testing.T) {
	t.Setenv("BROKEN", "hush\nhush")
	t.Setenv("EMPTY", "")
	const hook = "alerts:\n webhooks:\n - name: w\n   "
	const withURL = hook + "url: https://example.com\n   "
	for _, r := range []refusal{
		{hook + "url: example.com/hush", "4:9:", "must look like"},
		{hook + "url: http://hush:1,http://hush:2", "4:9:", "several URLs"},
		{hook + "url: ${BROKEN}", "4:9:", "must look like"},
		{hook + "url: https://me:hush@example.com", "4:9:", "may not be typed"},
		{withURL + "auth: {token: hush}", "5:18:", "may not be typed"},
		{withURL + "auth: {token: '${EMPTY}'}", "5:10:", "not empty"},
		{withURL + "auth: {token: '${BROKEN}'}", "5:", "line break"},
		{withURL + "auth: {token: '${BROKEN}', user: me}", "5:10:", "not both"},
		{withURL + "headers: {X-Key: hush}", "5:21:", "may not be typed"},
		{withURL + "headers: {X-Key: '${BROKEN}'}", "5:", "line break"},
		{withURL + "headers: {X Key: '${EMPTY}'}", "5:14:", "HTTP header"},
		{"alerts: {webhooks: {name: 'a/b', url: 'https://example.com'}}", "1:", "use only"},
		{"alerts: {alertmanager: {urls: 'https://example.com', resend: 20h}}", "1:24:", "twice resend"},
	} {
		_, err := Parse("r.yaml", []byte(r.file))
		r.check(t, err)
		if strings.Contains(fmt.Sprint(err), "hush") {
			t.Error(err)
		}
	}
}

func TestAReceiversAddressIsNeverPrinted(t *testing.T) {
	t.Setenv("HOOK", "https://example.com/hush")
	alerts := mustParse(t, "alerts: {alertmanager: '${HOOK}', webhooks: {name: w, url: '${HOOK}'}}").Alerts
	if text := fmt.Sprintf("%+v %#v", alerts, alerts.Alertmanager); strings.Contains(text, "hush") || alerts.Webhooks[0].URL.Reveal() != "https://example.com/hush" {
		t.Error(text)
	}
}
