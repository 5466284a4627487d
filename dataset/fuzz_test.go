package dataset

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

// readBytes reads data as if it were a file.
func readBytes(o Options, data []byte) (*Set, error) {
	file, err := fstest.MapFS{"file": {Data: data}}.Open("file")
	if err != nil {
		return nil, err
	}
	o.Stdin = file
	return Read(o, "-")
}

// fuzz checks that any input gives an error or a valid set.
func fuzz(f *testing.F, format func(data []byte) string) {
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := readBytes(Options{Format: format(data)}, data)
		if err == nil {
			must(t, s.Validate())
			s.Summary()
		}
	})
}

func fuzzText(f *testing.F, format string, cases []textCase) {
	for _, c := range cases {
		f.Add([]byte(c.text))
	}
	fuzz(f, func([]byte) string { return format })
}

func addFiles(f *testing.F, pattern string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(f, err)
		f.Add(data)
	}
}

func FuzzCSV(f *testing.F)       { fuzzText(f, "csv", csvCases) }
func FuzzJSONLines(f *testing.F) { fuzzText(f, "jsonl", jsonCases) }

func FuzzMATLAB(f *testing.F) {
	addFiles(f, "testdata/*.mat")
	fuzz(f, func([]byte) string { return "mat" })
}

func FuzzNumPy(f *testing.F) {
	addFiles(f, "testdata/*.np[yz]")
	// Ours are not compressed, so a change in them reaches the headers.
	ours := filepath.Join(f.TempDir(), "ours.npz")
	must(f, Write(WriteOptions{}, ours, randomSet(f, 2, 2)))
	addFiles(f, ours)
	fuzz(f, func(data []byte) string {
		if len(data) > 0 && data[0] == 'P' {
			return "npz"
		}
		return "npy"
	})
}
