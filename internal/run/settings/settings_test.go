package settings

import (
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/converter"
)

func TestBothHostsReadTheSameZones(t *testing.T) {
	july := time.Date(2025, 7, 1, 0, 0, 0, 0, time.UTC)
	for text, minutes := range map[string]int{
		"UTC": 0, "Z": 0, "Europe/Berlin": 120, "+05:30": 330, "-0800": -480, "+02": 120, "UTC+02:00": 120, "+8": 480, "-3:30": -210,
	} {
		for _, host := range []Host{CommandLine, Connector} {
			opts, err := Settings{Timezone: text}.Options(host)
			if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			if _, offset := july.In(opts.Zone).Zone(); offset != minutes*60 {
				t.Errorf("%s is %d minutes ahead, want %d", text, offset/60, minutes)
			}
		}
	}
}

func TestErrorsNameTheSettingAsItWasGiven(t *testing.T) {
	for name, s := range map[string]Settings{"year": {Year: 25}, "slow": {Slow: -1}, "timezone": {Timezone: "Mars/Olympus"}} {
		for host, lead := range map[Host]string{CommandLine: "--" + name + " ", Connector: name + ": "} {
			if _, err := s.Options(host); err == nil || !strings.HasPrefix(err.Error(), lead) {
				t.Errorf("got %v, want it to start with %q", err, lead)
			}
		}
	}
}

func TestTheShellRenamesOnlyWhatIsExported(t *testing.T) {
	t.Setenv("OTEL_SERVICE_NAME", "my-app")
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "team=a%20b,k8s.cluster.name=old,k8s.pod.name=my-app-0")
	for exported, want := range map[bool]string{
		true:  "k8s.cluster.name=prod,k8s.pod.name=my-app-0,service.name=my-app,team=a b",
		false: "k8s.cluster.name=prod,team=a b",
	} {
		attrs, err := Names{Cluster: "prod"}.Resource(t.Context(), exported)
		set := attribute.NewSet(attrs...)
		if got := set.Encoded(attribute.DefaultEncoder()); err != nil || got != want {
			t.Errorf("exported %t: got %s, %v", exported, got, err)
		}
	}
}

var berlin = time.FixedZone("", 3600)

func march(day, hour, minute int) time.Time {
	return time.Date(2025, 3, day, hour, minute, 0, 0, berlin)
}

func period(t rapid.TB, since, until string) (p Period) {
	for field, text := range map[*Time]string{&p.Since: since, &p.Until: until} {
		parsed, err := ParseTime(text, march(20, 12, 0))
		if err != nil && text != "" {
			t.Fatalf("%s: %v", text, err)
		}
		*field = parsed
	}
	return p
}

func shown(b converter.Bound) string {
	if b.Time.IsZero() {
		return "-"
	}
	return Instant(b, berlin).Format("2 15:04")
}

func TestPeriodWithinLogs(t *testing.T) {
	for _, c := range []struct {
		since, until string
		first, last  time.Time
		want         string
	}{
		{"15m", "", march(14, 9, 0), march(14, 11, 0), "20 11:45 to -"},
		{"2025-03-14 09:26", "2025-03-14T09:00:00Z", march(14, 9, 0), march(14, 11, 0), "14 09:26 to 14 10:00"},
		{"10:27", "", march(14, 9, 0), march(14, 11, 0), "14 10:27 to -"},
		{"10:27Z", "", march(14, 9, 0), march(14, 12, 0), "14 11:27 to -"},
		{"10:27", "", march(10, 9, 0), march(14, 9, 0), "13 10:27 to -"},
		{"10:27", "", march(14, 9, 0), march(14, 10, 0), "14 10:27 to -"},
		{"8:00", "", march(14, 9, 0), march(14, 10, 0), "14 08:00 to -"},
		{"", "10:40", march(14, 10, 0), march(14, 10, 35), "- to 14 10:40"},
		{"23:50", "00:10", march(13, 23, 0), march(14, 1, 0), "13 23:50 to 14 00:10"},
		{"10:27", "2025-03-12 11:00", march(10, 9, 0), march(14, 11, 0), "12 10:27 to 12 11:00"},
		{"2025-03-12 10:00", "10:27", march(10, 9, 0), march(14, 11, 0), "12 10:00 to 12 10:27"},
	} {
		since, until := period(t, c.since, c.until).Within(c.first, c.last)
		if got := shown(since) + " to " + shown(until); got != c.want {
			t.Errorf("%q to %q: got %s, want %s", c.since, c.until, got, c.want)
		}
	}
}

func TestLiveSinceIsInTheLastDay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now := march(14, 0, rapid.IntRange(0, 24*60).Draw(t, "now"))
		clock := march(1, 0, rapid.IntRange(0, 24*60).Draw(t, "clock")).Format("15:04")
		since, _ := period(t, clock, "").Live(now)
		at := Instant(since, berlin)
		if at.Format("15:04") != clock || at.After(now) || now.Sub(at) >= 24*time.Hour {
			t.Fatalf("--since %s at %s is %s", clock, now, at)
		}
	})
}

func FuzzParseTime(f *testing.F) {
	for _, text := range []string{"15m", "-1h", "10:27", "10:27:03.5+02:00", "2025-03-14 09:26", "yesterday"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := ParseTime(text, march(14, 12, 0))
		if parsed.IsSet() != (err == nil) {
			t.Fatalf("%q: %+v, %v", text, parsed, err)
		}
		Period{parsed, parsed}.Within(march(14, 9, 0), march(14, 11, 0))
	})
}
