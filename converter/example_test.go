package converter_test

import (
	"fmt"
	"io"
	"log"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

const slowLease = `I0411 07:15:31.732987       1 trace.go:219] Trace[727763166]: "Update" url:/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler (11-Apr-2023 07:15:30.730) (total time: 1002ms):
Trace[727763166]: ["GuaranteedUpdate etcd3" key:/leases/kube-system/kube-scheduler 1002ms (07:15:30.730)
Trace[727763166]:  ---"Txn call completed" 1000ms (07:15:31.731)]
Trace[727763166]: [1.002s] [1.002s] END
`

func printSpans(t *spans.Trace) error {
	for s := range t.Root.All() {
		fmt.Println(s.Start.Format(time.StampMilli), s.Duration(), s.Name)
	}
	return nil
}

// Convert everything that a reader holds.
func Example() {
	c := converter.New(converter.Options{}, printSpans)
	in, err := c.Open(converter.Source{Name: "apiserver.log"})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := io.Copy(in, strings.NewReader(slowLease)); err != nil {
		log.Fatal(err)
	}
	if err := c.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Apr 11 07:15:30.730 1.002s Update leases
	// Apr 11 07:15:30.730 1.001s GuaranteedUpdate etcd3
	// Apr 11 07:15:30.731 1s storage: Txn call completed
}

// Feed a live log one line at a time. A program would call Flush from a ticker
// too, since a trace waits a moment for lines that go with it.
func ExampleConverter_Flush() {
	c := converter.New(converter.Options{}, printSpans)
	in, err := c.Open(converter.Source{Name: "kube-apiserver"})
	if err != nil {
		log.Fatal(err)
	}
	now := time.Now()
	for line := range strings.Lines(slowLease) {
		if err := in.WriteRecord([]byte(line), time.Time{}); err != nil {
			log.Fatal(err)
		}
		in.CaughtUp()
		if err := c.Flush(now); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("a second later:")
	if err := c.Flush(now.Add(time.Second)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// a second later:
	// Apr 11 07:15:30.730 1.002s Update leases
	// Apr 11 07:15:30.730 1.001s GuaranteedUpdate etcd3
	// Apr 11 07:15:30.731 1s storage: Txn call completed
}
