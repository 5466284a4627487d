package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/lists"
)

func TestRoundTripsAndShards(t *testing.T) {
	s := randomSet(t, 2500, 5)
	awkward := []string{"=1+1", "@x", "'=a", "'-5", "-5", "+30", "<script>", "../x", "a,\"b\";=c", "two\nlines", "007", "# c", "Zoë"}
	for i := range s.Len() {
		s.Name = append(s.Name, awkward[i%len(awkward)])
	}
	for _, format := range []string{"csv", "tsv", "jsonl", "npz", "npy"} {
		path := filepath.Join(t.TempDir(), "out."+format)
		w, err := Create(WriteOptions{}, path)
		must(t, err)
		for rows := range slices.Chunk(lists.Span(0, s.Len()), 700) {
			must(t, w.Write(s.Subset(rows)))
		}
		must(t, w.Commit())
		want := s
		if format == "npy" {
			want = &Set{X: s.X}
		}
		if outcome(Read(Options{}, path)) != show(want) || stream(t, Options{}, path) != show(want) {
			t.Errorf("%s: the rows changed", format)
		}
		if want.Name == nil {
			want.Name = rowNumbers(lists.Span(0, s.Len()))
		}
		for index := range 2 {
			if stream(t, Options{Shard: Shard{index, 2}}, path) != show(want.Subset(lists.Every(2, index, s.Len()))) {
				t.Errorf("%s: shard %d has other rows", format, index)
			}
		}
	}
}

func TestRecycledBatchesAreUsedAgain(t *testing.T) {
	inFolder(t)
	s := &Set{X: randomSet(t, 2500, 100).X}
	must(t, Write(WriteOptions{}, "in.npy", s))
	r, err := Open(t.Context(), Options{}, "in.npy")
	must(t, err)
	defer r.Close()
	memories := map[*float32]bool{}
	for start := 0; start < s.Len(); {
		batch, err := r.Next()
		must(t, err)
		equal(t, batch.X[0].Data, s.X[0].RowRange(start, start+batch.Len()).Data)
		start += batch.Len()
		memories[&batch.Row(0)[0]] = true
		r.Recycle(batch)
	}
	equal(t, len(memories), 1)
}

func TestBadValueIsFoundInEveryPieceOfAMatrix(t *testing.T) {
	inFolder(t)
	for _, row := range []int{0, 500, 1023, 1099} {
		s := &Set{X: []blas.Matrix{blas.New(1100, 100)}}
		s.Row(row)[99] = float32(math.NaN())
		must(t, Write(WriteOptions{}, "in.npy", s))
		expect(t, stream(t, Options{}, "in.npy"), fmt.Sprintf("!row %d, column 100: the value is NaN", row+1))
	}
}

func TestArchiveKeepsWholeSets(t *testing.T) {
	images, err := Read(Options{}, "testdata/images.npz")
	must(t, err)
	spaces := twoSpaces(t, "a b c")
	inFolder(t)
	for _, s := range []*Set{images, spaces, spaces.Subset([]int{0, 1, 5})} {
		must(t, Write(WriteOptions{}, "out.npz", s))
		expect(t, outcome(Read(Options{}, "out.npz")), show(s))
	}
	if data, _ := os.ReadFile("out.npz"); strings.Contains(string(data), "../") {
		t.Error("a view's name became a path")
	}
	expect(t, outcome(spaces, Write(WriteOptions{}, "out.csv", spaces)), "!only .npz")
	expect(t, outcome(images, Write(WriteOptions{}, "out.csv", images)), "!compute their features")
	expect(t, outcome(spaces, Write(WriteOptions{}, "out.xls", spaces)), "!--output-format")
	entries, _ := os.ReadDir(".")
	equal(t, len(entries), 1)
}

func TestNumPyIntoAPipe(t *testing.T) {
	inFolder(t)
	must(t, syscall.Mkfifo("pipe", 0o600))
	s, done := &Set{X: randomSet(t, 3, 4).X}, make(chan error)
	s.X[0] = s.X[0].ColRange(1, 3)
	go func() { done <- Write(WriteOptions{Format: "npy"}, "pipe", s) }()
	data, err := os.ReadFile("pipe")
	must(t, errors.Join(err, <-done))
	expect(t, outcome(readBytes(Options{}, data)), show(s))
	expect(t, stream(t, Options{Stdin: strings.NewReader(string(data))}, "-"), "!must be a file")
}

func TestPipeAnswersEachRowAndBatchesTheRest(t *testing.T) {
	for header, row := range map[string]string{"": "1.5,2\n", "u;v\r\n": "1,5;2\r\n", "\n": "{\"x\":[1.5,2]}\n"} {
		in, out := io.Pipe()
		send := func(text string) { go func() { _, _ = io.WriteString(out, text) }() }
		ctx, cancel := context.WithCancel(t.Context())
		send(header + row)
		r, err := Open(ctx, Options{Stdin: in}, "-")
		must(t, err)
		for _, next := range []struct {
			rows int
			then string
		}{{1, row + row[:2]}, {1, row[2:] + strings.Repeat(row, 99)}, {100, ""}} {
			batch, err := r.Next() // would hang if it waited for more
			must(t, err)
			equal(t, batch.X[0].Data, slices.Repeat([]float32{1.5, 2}, next.rows))
			send(next.then)
		}
		go cancel()
		if _, err := r.Next(); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v after cancelling", err)
		}
		r.Close()
		must(t, out.Close())
	}
	expect(t, stream(t, Options{Stdin: strings.NewReader("")}, "-"), "")
}

func TestBadRowStopsOrIsRejected(t *testing.T) {
	inFolder(t, "in.csv", "u,v\n1,2\n=cmd,3\n4\n5,6\n")
	r, err := Open(t.Context(), Options{}, "in.csv")
	must(t, err)
	defer r.Close()
	expect(t, outcome(r.Next()), "// 1 2")
	expect(t, outcome(r.Next()), `!in.csv: row 2 (line 3), column 1 "u"`)

	rejects, err := CreateRejects("rejects.csv")
	must(t, err)
	defer rejects.Discard()
	expect(t, stream(t, Options{Reject: rejects.Add}, "in.csv"), "1// 1 2 | 4// 5 6")
	must(t, rejects.Commit())
	text, _ := os.ReadFile("rejects.csv")
	if rejects.Count != 2 || !strings.Contains(string(text), "\"'=cmd,3\"\nin.csv,3,4,,") {
		t.Errorf("%d rejects:\n%s", rejects.Count, text)
	}
}

func TestBlameGivesTheRowWithinItsView(t *testing.T) {
	spaces := twoSpaces(t, "a b c")
	inFolder(t)
	must(t, Write(WriteOptions{}, "in.npz", spaces))
	rejects, err := CreateRejects("rejects.csv")
	must(t, err)
	s, err := Read(Options{Reject: rejects.Add}, "in.npz")
	must(t, err)
	must(t, errors.Join(rejects.Add(s.Subset([]int{4}).Blame(0, "odd")), rejects.Commit()))
	text, _ := os.ReadFile("rejects.csv")
	if want := fmt.Sprintf(`in.npz,2,0,,"view ""%s"": odd"`, s.Views[1]); !strings.Contains(string(text), want) {
		t.Errorf("no %s in:\n%s", want, text)
	}
	if s.X, s.View = s.X[:1], nil; s.Subset([]int{0}).Blame(0, "odd") != nil {
		t.Error("a set that was changed by hand kept its places")
	}
}

func TestShardText(t *testing.T) {
	var shard Shard
	must(t, shard.Set("3/4"))
	equal(t, shard.String(), "3/4")
	for _, text := range []string{"4/4", "-1/4", "1", "0/0", "a/b"} {
		if shard.Set(text) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	s := randomSet(b, 5000, 400)
	for _, format := range []string{"csv", "jsonl", "npy", "npz"} {
		b.Run(format, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), fmt.Sprint("data.", format))
			must(b, Write(WriteOptions{}, path, s))
			info, _ := os.Stat(path)
			b.SetBytes(info.Size())
			for b.Loop() {
				_, err := Read(Options{}, path)
				must(b, err)
			}
		})
	}
}
