package k8s

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A file's part is its place in its log: the time of rotation in Unix milliseconds,
// or a count down from livePart for numbered files. Each restart of a container
// adds PartsPerRun.
const (
	PartsPerRun = 1 << 42
	livePart    = PartsPerRun - 1
)

var (
	logExtensions         = []string{".log", ".txt", ".out", ".err", ".json", ".jsonl", ".ndjson", ".csv"}
	compressionExtensions = []string{".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2"}
)

// Only names that a rotator makes join files into one log. People number and
// date files for other reasons: apiserver-0.log and apiserver-1.log are two
// servers, and two saved copies of one log may overlap.
const liveName = `(.*\.(?:log|txt|out|err|jsonl?)|syslog|messages)`

var (
	// logrotate and Docker: x.log.1
	numberedFile = regexp.MustCompile(`^` + liveName + `\.(0|[1-9]\d{0,3})$`)
	// the kubelet and logrotate's dateext: 0.log.20250314-092654, x.log-20250314, x.log.2025-03-14
	datedFile = regexp.MustCompile(`^` + liveName + `[-._](20\d\d-?\d\d-?\d\d[-_T\d]*)$`)
	// the apiserver's audit log: audit-2025-03-14T09-26-54.000.log
	lumberjackFile = regexp.MustCompile(`^(.+)-(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3})(\.\w+)?$`)
	// klog's --log-dir: kube-apiserver.cp1.root.log.INFO.20250314-092654.812
	klogFile = regexp.MustCompile(`^(.+\.log\.(?:INFO|WARNING|ERROR|FATAL))\.(\d{8}-\d{6})\.\d+$`)
)

// Unrotate returns the name that a file had while it was written, and its part:
// its place among the files that had that name.
func Unrotate(file string) (live string, part int) {
	file = TrimCompression(file)
	if m := numberedFile.FindStringSubmatch(file); m != nil {
		age, _ := strconv.Atoi(m[2])
		return m[1], livePart - 1 - age
	}
	for _, pattern := range []*regexp.Regexp{datedFile, lumberjackFile, klogFile} {
		if m := pattern.FindStringSubmatch(file); m != nil {
			if at, ok := rotatedAt(m[2]); ok {
				return m[1] + strings.Join(m[3:], ""), int(at.UnixMilli())
			}
		}
	}
	return file, livePart
}

// rotatedAt reads a date, and then a clock of any precision or Unix seconds.
func rotatedAt(stamp string) (time.Time, bool) {
	digits := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, stamp)
	if len(digits) == len("20060102")+len("1741944414") {
		seconds, _ := strconv.ParseInt(digits[8:], 10, 64)
		return time.Unix(seconds, 0), seconds < livePart/1000
	}
	digits += "000000000"
	at, err := time.Parse("20060102150405.000", digits[:14]+"."+digits[14:17])
	return at, err == nil && at.Year() >= 2000 && at.Year() < 2100
}

// TrimCompression returns a name without its .gz and the like.
func TrimCompression(file string) string {
	for ext := path.Ext(file); ext != file && slices.Contains(compressionExtensions, strings.ToLower(ext)); ext = path.Ext(file) {
		file = strings.TrimSuffix(file, ext)
	}
	return file
}

// FileStem returns "apiserver" for /var/log/apiserver.log.1.gz.
func FileStem(name string) string {
	live, _ := Unrotate(baseName(name))
	ext := path.Ext(live)
	if !slices.Contains(logExtensions, strings.ToLower(ext)) {
		return live
	}
	return cmp.Or(strings.TrimSuffix(live, ext), live)
}

// baseName takes the paths of any system, since logs travel.
func baseName(name string) string { return name[strings.LastIndexAny(name, `/\`)+1:] }
