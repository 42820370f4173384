package harness

import "time"

// A disk stands in for the device under etcd. Data still goes to real files, but
// fdatasync takes as long as the test says, however busy the real device is.
type disk struct{ delay lag }

// SlowDisk makes each fdatasync of etcd take this long from now on. Zero mends
// the disk. It needs ClusterOptions.SimulatedDisk.
//
// A lone member of etcd 3.4.16 answers a write before it has synced it, so there
// the next request is the first to wait.
func (c *Cluster) SlowDisk(delay time.Duration) {
	c.t.Helper()
	if c.disk == nil {
		c.t.Fatal("SlowDisk needs ClusterOptions.SimulatedDisk")
	}
	c.disk.delay.set(delay)
}
