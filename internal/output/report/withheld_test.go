package report

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/internal/run/batch"
)

func TestHoldsNothingThatTheExporterWithholds(t *testing.T) {
	const event = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Request","auditID":"5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d901",` +
		`"stage":"ResponseComplete","requestURI":"/api/v1/namespaces/shop/secrets?limit=5&continue=hush-token","verb":"list",` +
		`"user":{"username":"alice","groups":["hush-group"]},"requestObject":{"data":"hush-body"},"responseStatus":{"code":200},` +
		`"requestReceivedTimestamp":"2025-03-14T09:26:53.000000Z","stageTimestamp":"2025-03-14T09:26:55.000000Z"}` + "\n"
	page := read(t, batch.Job{Paths: []string{"-"}, Stdin: strings.NewReader(event)})
	all, err := json.Marshal([]any{page.index, page.waterfalls})
	if err != nil {
		t.Fatal(err)
	}
	if text := string(all); strings.Contains(text, "hush") || !strings.Contains(text, "alice") || !strings.Contains(text, "limit=5") {
		t.Errorf("the page holds %s", text)
	}
}
