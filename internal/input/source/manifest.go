package source

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/model"
)

// ManifestName is that of a bundle's first file. It sorts before the logs' folder.
const ManifestName = "klogspan-bundle.json"

const (
	manifestFormat = 1
	maxManifest    = 4 << 20
)

// A Manifest says how the logs in a bundle were fetched from their cluster.
type Manifest struct {
	// Format comes first, since a manifest is known by its start.
	Format    int       `json:"klogspan_bundle"`
	Collected time.Time `json:"collected"`
	Since     time.Time `json:"since"`
	// Versions holds the release of each apiserver by its pod's name, as a log
	// shows it only at a start.
	Versions  map[string]string `json:"versions,omitempty"`
	Unfetched []model.Unseen    `json:"unfetched,omitempty"`
}

// NewManifest returns a Manifest for logs that are being fetched now.
func NewManifest(since time.Time) Manifest {
	return Manifest{
		Format: manifestFormat, Versions: map[string]string{},
		Collected: time.Now().UTC().Truncate(time.Second), Since: since.UTC().Truncate(time.Second),
	}
}

var manifestStart = regexp.MustCompile(`^\{\s*"klogspan_bundle":`)

func (r *reader) readManifest(data io.Reader) error {
	var m Manifest
	if err := json.NewDecoder(io.LimitReader(data, maxManifest)).Decode(&m); err != nil {
		return advice(fmt.Sprintf("damaged (%v), so what the bundle lacks is not known; copy it again", err))
	}
	if m.Format != manifestFormat {
		return advice(fmt.Sprintf("is of format %d, so what the bundle lacks is not known; read it with a newer klogspan", m.Format))
	}
	r.versions = m.Versions
	r.sink.Collected(m)
	return nil
}

// addVersion gives a log the release that the latest manifest has for its pod.
func (r *reader) addVersion(src *converter.Source) {
	version := r.versions[src.Instance]
	if version != "" && slices.Contains(src.Resource, semconv.K8SPodName(src.Instance)) {
		src.Resource = append(src.Resource, semconv.ServiceVersion(version))
	}
}
