// Package render writes what package explain found as text, Markdown or JSON.
package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/output/jaeger"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// Options shape the text and Markdown forms. JSON reads only UI.
type Options struct {
	// All lists every episode and startup, in place of one screen.
	All bool
	// UI makes the links to traces.
	UI     jaeger.UI
	Screen term.Screen
}

const (
	maxShares   = 4
	maxStartups = 5
	dateAndTime = "2006-01-02 15:04:05"
)

// entries returns the groups, or with All a group for each episode.
func (o Options) entries(r *explain.Result) []explain.Group {
	if !o.All {
		return r.Groups
	}
	var out []explain.Group
	for _, f := range r.Findings {
		out = append(out, explain.Group{Summary: f.Summary, Findings: []*explain.Finding{f}})
	}
	return out
}

func title(g explain.Group) string {
	if n := len(g.Findings); n > 1 {
		return fmt.Sprintf("%s, worst of %s", g.Findings[0].Title, term.Number(n))
	}
	return g.Findings[0].Title
}

// severalServers reports whether a finding must say where it was.
func severalServers(r *explain.Result) bool {
	servers := map[string]bool{}
	for _, f := range r.Findings {
		if len(f.Victims) > 0 || f.Cause != explain.CauseBenign && f.Cause != explain.CauseStorage {
			servers[f.Cluster+"/"+strings.Join(f.Servers, ",")] = true
		}
	}
	return len(servers) > 1
}

// circumstances says when and where a finding was, and how its cause is known.
func circumstances(f *explain.Finding, withServers bool) string {
	text := f.Start.Format(dateAndTime+".000") + " UTC"
	if length := f.End.Sub(f.Start); length >= time.Millisecond {
		text += " for " + term.Duration(length)
	}
	if withServers {
		servers := strings.Join(f.Servers, ", ")
		if len(f.Servers) > 3 {
			servers = term.Count(len(f.Servers), "server")
		}
		text += " on " + strings.Trim(f.Cluster+"/"+servers, "/")
	}
	if f.Cause != explain.CauseUnknown && f.Cause != explain.CauseBenign {
		text += ", " + string(f.Basis)
	}
	return text
}

// story returns a group's sentences, without one that the reader has just seen in the verdict.
func story(r *explain.Result, g explain.Group) []string {
	worst := g.Findings[0]
	var sentences []string
	if !slices.Contains(r.Verdict, g.Summary) {
		sentences = append(sentences, g.Summary)
	}
	if len(g.Findings) > 1 && (len(sentences) == 0 || len(worst.Victims) > 0) {
		sentences = append(sentences, "The worst: "+worst.Summary)
	}
	return slices.Concat(sentences, worst.Details, g.Details)
}

func place(e explain.Evidence) string {
	if e.Line == 0 {
		return e.File
	}
	return fmt.Sprintf("%s:%d", e.File, e.Line)
}

func timeHeading(t explain.TimeSpent) string {
	text := fmt.Sprintf("%s in %s, not all traffic", term.Duration(t.Total), term.Count(t.Requests, "slow request"))
	if t.Inferred >= t.Total/100 {
		text += "; " + percent(t.Inferred, t.Total) + " inferred"
	}
	return text
}

type shareRow struct{ label, shares string }

// shareRows lists the largest shares of each kind, and always the unattributed one.
func shareRows(t explain.TimeSpent, limit int) []shareRow {
	list := func(shares []explain.Share) string {
		var parts []string
		var rest time.Duration
		for i, share := range shares {
			if i < limit && share.Duration >= t.Total/100 || share.Name == string(explain.Unattributed) {
				name := strings.Replace(share.Name, string(spans.ClassMixed), "admission or storage", 1)
				parts = append(parts, name+" "+percent(share.Duration, t.Total))
			} else {
				rest += share.Duration
			}
		}
		if rest >= t.Total/100 {
			parts = append(parts, "others "+percent(rest, t.Total))
		}
		return strings.Join(parts, ", ")
	}
	return []shareRow{{"class", list(t.ByClass)}, {"resource", list(t.ByResource)}, {"client", list(t.ByClient)}}
}

func percent(part, whole time.Duration) string {
	p := 100 * float64(part) / float64(whole)
	if p < 0.5 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", p)
}

// startupSentence describes a startup that has none to be compared with.
func startupSentence(up explain.Startup) string {
	ended := map[string]string{"ready": "ready after", "died": "died after", "unfinished": "its lines stop after"}[up.Outcome]
	text := fmt.Sprintf("%s UTC, %s %s", up.Start.Format(dateAndTime), ended, term.Duration(up.Total.Duration))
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
			row := []string{up.Start.Format(dateAndTime), cell(up.Total)}
			if up.Outcome == "died" {
				row[1] = "died at " + term.Duration(up.Total.Duration)
			}
			for _, phase := range up.Phases {
				row = append(row, cell(phase))
			}
			rows = append(rows, append(row, up.Server))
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

// limits returns how many shares and startups to show.
func (o Options) limits(r *explain.Result) (shares, startups int) {
	if o.All {
		return 10, len(r.Startups.Rows)
	}
	return maxShares, maxStartups
}
