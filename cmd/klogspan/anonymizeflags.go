package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/klogspan/klogspan/internal/anonymize"
	"github.com/klogspan/klogspan/internal/output/outfile"
)

// A key of fewer bytes could be guessed, and one of more is some other file.
const shortestKey, longestKey = 16, 4096

// anonymizeFlags say whether and how names are replaced.
type anonymizeFlags struct {
	cmd                *cobra.Command
	on                 bool
	keyFile, tableFile string
	made               *anonymize.Anonymizer
}

func addAnonymizeFlags(cmd *cobra.Command) *anonymizeFlags {
	f := &anonymizeFlags{cmd: cmd}
	flags := cmd.Flags()
	flags.BoolVar(&f.on, "anonymize", false, "replace names and addresses with pseudonyms, and withhold log text")
	flags.StringVar(&f.keyFile, "anonymize-key", "", "anonymize with the key in this `file`, to get the same pseudonyms in every run (default: a random key)")
	flags.StringVar(&f.tableFile, "anonymize-table", "", "anonymize, and add each pseudonym with its real name to this `file`")
	return f
}

// anonymizer returns nil if names are to stay. Every call returns the same one,
// so that the two sets of logs in a diff agree. Its errors are usage errors.
func (f *anonymizeFlags) anonymizer() (*anonymize.Anonymizer, error) {
	flags := f.cmd.Flags()
	keyed, tabled := flags.Changed("anonymize-key"), flags.Changed("anonymize-table")
	wanted := f.on || keyed || tabled
	if f.made != nil || !wanted {
		return f.made, nil
	}
	var (
		key   []byte
		table io.Writer
		err   error
	)
	if keyed {
		key, err = f.readKey()
	} else if f.valueOf("state") != "" {
		err = usageErrorf("--anonymize with --state needs --anonymize-key: with a random key, every restart would change all pseudonyms and IDs")
	}
	if tabled && err == nil {
		table, err = f.openTable()
	}
	if err != nil {
		return nil, err
	}
	f.made = anonymize.New(key, table)
	return f.made, nil
}

// valueOf returns another flag's value, or "" if the command has no such flag.
func (f *anonymizeFlags) valueOf(name string) string {
	if flag := f.cmd.Flag(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}

// isOutput reports whether the command's result would be written over a file.
func (f *anonymizeFlags) isOutput(name string) bool {
	output := f.valueOf("output")
	a, errA := os.Stat(name)
	b, errB := os.Stat(output)
	if errA == nil && errB == nil {
		return os.SameFile(a, b)
	}
	name, _ = filepath.Abs(name)
	absolute, _ := filepath.Abs(output)
	return output != "" && name == absolute
}

func (f *anonymizeFlags) readKey() ([]byte, error) {
	const howToMake = "make one with: openssl rand -hex 32 > FILE"
	key, err := readStart(f.keyFile, longestKey+1)
	if err != nil {
		return nil, usageErrorf("--anonymize-key: %w; %s", err, howToMake)
	}
	tooLong := len(key) > longestKey
	// An editor or PowerShell may have saved the same key with a byte order mark.
	key, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), key)
	key = bytes.TrimSpace(key)
	if tooLong || len(key) < shortestKey {
		return nil, usageErrorf("--anonymize-key: %s must hold %d to %d bytes; %s", f.keyFile, shortestKey, longestKey, howToMake)
	}
	if f.isOutput(f.keyFile) {
		return nil, usageErrorf("--anonymize-key %s is also the output; write to another file", f.keyFile)
	}
	return key, nil
}

// openTable appends, since an earlier run's rows may be all that can decode its
// result. Rows are not buffered, and the file stays open until the process ends.
func (f *anonymizeFlags) openTable() (io.Writer, error) {
	if f.tableFile == "-" || outfile.IsStream(f.tableFile) || f.isOutput(f.tableFile) || isFileOf(f.cmd.OutOrStdout(), f.tableFile) {
		return nil, usageErrorf("--anonymize-table %s could end up in the result; give it a file of its own", f.tableFile)
	}
	start, _ := readStart(f.tableFile, len(anonymize.TableStart)) // Opening it says what is wrong.
	if len(start) > 0 && string(start) != anonymize.TableStart {
		return nil, usageErrorf("--anonymize-table %s exists and is not a table of pseudonyms; name another file", f.tableFile)
	}
	file, err := os.OpenFile(f.tableFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, usageErrorf("--anonymize-table: %w; name a file in a folder that you can write to", err)
	}
	return file, nil
}

// isFileOf reports whether a shell has aimed a stream at the named file.
func isFileOf(stream io.Writer, name string) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	a, errA := file.Stat()
	b, errB := os.Stat(name)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

func readStart(name string, length int) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(length)))
}
