package diagnose_test

import (
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/diagnose"
)

const etcdLog = `{"level":"warn","ts":"2025-04-02T02:10:00.000Z","caller":"etcdserver/apply.go:737","msg":"alarm raised","alarm":"NOSPACE","from":"aa11bb22cc33dd44"}
`

const apiserverLog = `E0402 02:10:03.120044       1 status.go:71] apiserver received an error that is not an metav1.Status: rpctypes.EtcdError{code:0x8, desc:"etcdserver: mvcc: database space exceeded"}
`

// Find the root cause in two logs of one cluster.
func Example() {
	var facts diagnose.Facts
	c := converter.New(converter.Options{Traffic: facts.AddTally}, facts.AddTrace)
	for name, text := range map[string]string{"etcd.log": etcdLog, "kube-apiserver.log": apiserverLog} {
		in, err := c.Open(converter.Source{Name: name})
		if err != nil {
			log.Fatal(err)
		}
		if _, err := io.Copy(in, strings.NewReader(text)); err != nil {
			log.Fatal(err)
		}
	}
	if err := c.Close(); err != nil {
		log.Fatal(err)
	}

	result := facts.Explain(c.Logs())
	fmt.Println(result.Status)
	for _, d := range result.Diagnoses {
		fmt.Println(d.RootCause, d.Start.Format("15:04:05"))
	}
	// Output:
	// failing
	// etcd-no-space 02:10:00
}
