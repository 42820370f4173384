//go:build linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
)

// A verdict sets a figure against its target.
type verdict struct {
	figure, target string
	met            bool
}

func atMost(target, figure float64, unit string) verdict {
	return verdict{number(figure) + unit, fmt.Sprint("at most ", target), figure <= target}
}

func atLeast(target, figure float64, unit string) verdict {
	return verdict{number(figure) + unit, fmt.Sprint("at least ", target), figure >= target}
}

func (v verdict) and(w verdict) verdict {
	return verdict{v.figure + "; " + w.figure, v.target + "; " + w.target, v.met && w.met}
}

func number(n float64) string {
	if n >= 100 {
		return fmt.Sprintf("%.0f", n)
	}
	return fmt.Sprintf("%.3g", n)
}

func cpu(u usage) string  { return number(u.cpu.Seconds()) + " s CPU" }
func wall(u usage) string { return number(u.wall.Seconds()) + " s" }

func (b *bench) heading() {
	fmt.Printf("%s, %d cores, %s of memory, Linux %s, %s. Load average at the start: %s. Medians of %d runs.\n\n",
		procValue("cpuinfo", `model name\s*: (.*)`), runtime.NumCPU(), procValue("meminfo", `MemTotal:(.*)`),
		runtime.GOARCH, runtime.Version(), procValue("loadavg", `(\S+)`), b.runs)
	fmt.Println("| Input | klogspan | Beside | Measured | Target | Met |\n|---|---|---|---|---|---|")
}

func (b *bench) line(input, ours, theirs string, v verdict) {
	met := "**no**"
	if v.met {
		met = "yes"
	}
	fmt.Println("|", strings.Join([]string{input, ours, theirs, v.figure, v.target, met}, " | "), "|")
}

func procValue(file, pattern string) string {
	text, _ := os.ReadFile("/proc/" + file)
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		return strings.TrimSpace(string(match[1]))
	}
	return "unknown"
}
