package otlptest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// An Identity is a self-signed certificate for 127.0.0.1, with its key. It
// serves as a server's, a client's and an authority's.
type Identity struct {
	CertFile, KeyFile string
	// Pool trusts this certificate alone.
	Pool *x509.CertPool

	pair tls.Certificate
}

// NewIdentity makes an Identity, whose PEM files last as long as the test.
func NewIdentity(t testing.TB) *Identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "klogspan test"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().Add(24 * time.Hour),
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IsCA:        true, BasicConstraintsValid: true,
	}
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyDER, keyErr := x509.MarshalECPrivateKey(key)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER})

	dir := t.TempDir()
	id := &Identity{CertFile: filepath.Join(dir, "tls.crt"), KeyFile: filepath.Join(dir, "tls.key"), Pool: x509.NewCertPool()}
	id.Pool.AppendCertsFromPEM(certPEM)
	id.pair, err = tls.X509KeyPair(certPEM, keyPEM)
	err = errors.Join(certErr, keyErr, err, os.WriteFile(id.CertFile, certPEM, 0o600), os.WriteFile(id.KeyFile, keyPEM, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	return id
}

// ServerConfig returns the configuration of a server with this Identity.
func (id *Identity) ServerConfig() *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{id.pair}}
}
