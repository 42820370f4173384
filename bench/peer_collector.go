//go:build linux

package main

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"time"
)

//go:embed filelog.yaml
var filelogConfig string

// filelog returns a job that runs a Collector until it has read the log.
func filelog(collector, path string) job {
	return func() (usage, error) {
		records, err := countRecords(path)
		if err != nil {
			return usage{}, err
		}
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return usage{}, err
		}
		address := listener.Addr().(*net.TCPAddr)
		if err := listener.Close(); err != nil {
			return usage{}, err
		}
		cmd := command(collector, "--config", "yaml:"+filelogConfig)
		cmd.Env = append(cmd.Env, "BENCH_LOG="+path, fmt.Sprint("BENCH_PORT=", address.Port))
		return measure(cmd, func(exited <-chan struct{}) error {
			for deadline := time.After(30 * time.Minute); accepted(address) < records; {
				select {
				case <-exited:
					return errors.New("ended before it had read the log")
				case <-deadline:
					return fmt.Errorf("read only %d of %d records", accepted(address), records)
				case <-time.After(500 * time.Millisecond):
				}
			}
			return nil
		})
	}
}

func countRecords(path string) (records int, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		if lines.Bytes()[0] == 'I' {
			records++
		}
	}
	return records, lines.Err()
}

var acceptedMetric = regexp.MustCompile(`(?m)^otelcol_receiver_accepted_log_records\w*\{.*\} (\S+)$`)

// accepted returns how many records a Collector has read, or 0 until it answers.
func accepted(metrics net.Addr) int {
	response, err := http.Get(fmt.Sprintf("http://%s/metrics", metrics))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	match := acceptedMetric.FindSubmatch(page)
	if match == nil {
		return 0
	}
	count, _ := strconv.ParseFloat(string(match[1]), 64)
	return int(count)
}
