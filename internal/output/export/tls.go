package export

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// tlsFiles names the PEM files of a TLS client. Each may be unset.
type tlsFiles struct{ authority, certificate, key setting }

// tlsContents is what the files held. It is compared to notice a renewal.
type tlsContents struct{ authority, certificate, key string }

func (f tlsFiles) given() bool {
	return f.authority.value != "" || f.certificate.value != "" || f.key.value != ""
}

func (f tlsFiles) read() (tlsContents, error) {
	var errs []error
	read := func(file setting) string {
		if file.value == "" {
			return ""
		}
		pem, err := os.ReadFile(file.value)
		if err != nil {
			// Without the path: people put the key itself in these variables.
			errs = append(errs, fmt.Errorf("%s: cannot read the file that it names: %w", file.name, errors.Unwrap(err)))
		}
		return string(pem)
	}
	contents := tlsContents{read(f.authority), read(f.certificate), read(f.key)}
	return contents, errors.Join(errs...)
}

func (f tlsFiles) parse(pem tlsContents) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.authority.value != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(pem.authority)) {
			return nil, fmt.Errorf("%s: %s holds no PEM certificate", f.authority.name, f.authority.value)
		}
	}
	if (f.certificate.value == "") != (f.key.value == "") {
		return nil, ConfigError(fmt.Sprintf("set both %s and %s, or neither", f.certificate.name, f.key.name))
	}
	if f.certificate.value != "" {
		pair, err := tls.X509KeyPair([]byte(pem.certificate), []byte(pem.key))
		if err != nil {
			return nil, fmt.Errorf("client certificate %s with key %s: %w", f.certificate.value, f.key.value, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
