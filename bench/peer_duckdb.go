//go:build linux

package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// usersQuery makes the table of `top --by user`. Naming the columns, as an expert
// would, spares DuckDB from sampling the file and from parsing the other keys.
const usersQuery = `
SELECT "user".username AS "user", count(*) AS requests,
	count(*) FILTER (responseStatus.code >= 500) AS failed, count(*) FILTER (responseStatus.code = 429) AS throttled,
	approx_quantile(took, [0.5, 0.99]) AS percentiles, max(took) AS max_ms
FROM (
	SELECT *, CASE WHEN verb <> 'watch' THEN (epoch_us(stageTimestamp) - epoch_us(requestReceivedTimestamp)) / 1000 END AS took
	FROM read_ndjson('%s', columns = {
		stage: 'VARCHAR', verb: 'VARCHAR', "user": 'STRUCT(username VARCHAR)', responseStatus: 'STRUCT(code INTEGER)',
		requestReceivedTimestamp: 'TIMESTAMP', stageTimestamp: 'TIMESTAMP'})
	WHERE stage IN ('ResponseComplete', 'Panic'))
GROUP BY 1 ORDER BY 2 DESC`

func (b *bench) topCommand(path string) []string {
	return []string{b.klogspan, "top", path, "--by", "user", "--format", "csv"}
}

func (b *bench) againstDuckDB() error {
	path, err := largeAuditLog.path(b.cache, b.scale)
	if err != nil {
		return err
	}
	top := b.topCommand(path)
	duckDB := []string{b.duckDB, "-csv", "-c", fmt.Sprintf(usersQuery, strings.ReplaceAll(path, "'", "''"))}
	ours, errOurs := countsByUser(top)
	theirs, errTheirs := countsByUser(duckDB)
	if err := cmp.Or(errOurs, errTheirs); err != nil {
		return err
	}
	if len(ours) == 0 || !maps.Equal(ours, theirs) {
		return fmt.Errorf("top counted %v, and DuckDB %v", ours, theirs)
	}
	us, err := medians(b.runs, program(top...), program(duckDB...))
	if err != nil {
		return err
	}
	b.line(b.title(largeAuditLog)+", `top`", cpu(us[0]), "DuckDB, same counts: "+cpu(us[1]), atLeast(1.5, ratio(us[1].cpu, us[0].cpu), "× its rate"))
	return nil
}

// countsByUser runs a command that prints CSV, and returns each user's exact figures.
func countsByUser(args []string) (map[string]string, error) {
	cmd := command(args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", args[0], err)
	}
	records, err := csv.NewReader(bytes.NewReader(out)).ReadAll()
	if err != nil || len(records) == 0 {
		return nil, fmt.Errorf("%s printed no table: %w", args[0], err)
	}
	counts := map[string]string{}
	for _, record := range records[1:] {
		for i, heading := range records[0] {
			if slices.Contains([]string{"requests", "failed", "throttled"}, heading) {
				counts[record[0]] += " " + heading + "=" + record[i]
			}
		}
	}
	return counts, nil
}

// topMemory runs once on each input, and then removes it: the two take 6 GB.
func (b *bench) topMemory() error {
	for _, c := range []struct {
		in    input
		times float64
	}{{largeAuditLog, 10}, {manyUsers, 1}} {
		path, err := c.in.path(b.cache, c.times*b.scale)
		if err != nil {
			return err
		}
		u, err := program(b.topCommand(path)...)()
		if err := cmp.Or(err, os.RemoveAll(path)); err != nil {
			return err
		}
		b.line(b.titleOf(c.in, c.times)+", `top`", cpu(u), "", atMost(128, u.peakMiB, " MiB"))
	}
	return nil
}
