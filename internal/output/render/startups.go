package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/term"
)

// startupSentence describes a startup that has none to be compared with.
func startupSentence(up explain.Startup) string {
	ended := map[string]string{"ready": "ready after", "died": "died after", "unfinished": "not ready after"}[up.Outcome]
	text := fmt.Sprintf("%s UTC, %s %s", up.Start.Format(time.DateTime), ended, term.Duration(up.Total.Duration))
	if up.Slowest != "" && up.Total.Duration >= time.Second {
		text += "; slowest phase: " + up.Slowest
	}
	return text + "."
}

// startupRows returns a heading and up to limit rows, those that stand out first
// and then the latest, with a legend for the marks in them.
func startupRows(table explain.StartupTable, limit int) (rows [][]string, legend string) {
	keep := make([]bool, len(table.Rows))
	for _, wanted := range []func(explain.Startup) bool{standsOut, func(explain.Startup) bool { return true }} {
		for i, up := range slices.Backward(table.Rows) {
			if limit > 0 && !keep[i] && (wanted(up) || i == len(keep)-1) {
				keep[i] = true
				limit--
			}
		}
	}
	var outlier, unfinished bool
	cell := func(c explain.Cell) string {
		if c.Duration == 0 {
			return "-"
		}
		text := term.Duration(c.Duration)
		if c.Unfinished {
			text, unfinished = text+"+", true
		}
		if c.Outlier {
			text, outlier = text+" !", true
		}
		return text
	}
	rows = [][]string{slices.Concat([]string{"started (UTC)", "total"}, table.Phases, []string{"server"})}
	for i, up := range table.Rows {
		if keep[i] {
			row := []string{up.Start.Format(time.DateTime), cell(up.Total)}
			if up.Outcome == "died" {
				row[1] = "died at " + term.Duration(up.Total.Duration)
			}
			for _, phase := range up.Phases {
				row = append(row, cell(phase))
			}
			rows = append(rows, append(row, up.Place))
		}
	}
	var marks []string
	if shown := len(rows) - 1; shown < len(table.Rows) {
		marks = append(marks, fmt.Sprintf("%d of %s", shown, term.Number(len(table.Rows))))
	}
	if outlier {
		marks = append(marks, "! marks an outlier")
	}
	if unfinished {
		marks = append(marks, "+ means unfinished")
	}
	return rows, strings.Join(marks, "; ")
}

func standsOut(up explain.Startup) bool {
	return up.Total.Unfinished || up.Total.Outlier || slices.ContainsFunc(up.Phases, func(c explain.Cell) bool { return c.Outlier })
}
