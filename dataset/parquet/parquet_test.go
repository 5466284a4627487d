package parquet_test

import (
	"bytes"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/dataset/parquet"
)

var formats = []dataset.Format{parquet.Format()}

func ExampleFormat() {
	options := dataset.Options{Formats: []dataset.Format{parquet.Format()}}
	set, err := dataset.Read(options, "testdata/plain.parquet")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Classes, set.Views, set.Columns, set.Row(0))
	// Output: [007 7] [0 22.5] [half count flag price] [0.5 -1 1 -1.25]
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestListsAndRejects(t *testing.T) {
	var reasons []string
	set, err := dataset.Read(dataset.Options{Formats: formats, Reject: func(bad *dataset.RowError) error {
		reasons = append(reasons, fmt.Sprint(bad.Row, " ", bad.Reason))
		return nil
	}}, "testdata/list.parquet")
	must(t, err)
	got := fmt.Sprint(set.Name, set.Classes, set.X[0].Data, reasons)
	want := "[a e] [8 9223372036854775809] [1.5 2 5 6] " +
		"[2 value 2 is null 3 the cell is empty 4 the list has 1 values, where the first rows have 2]"
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestRoundTripAcrossPagesAndShards(t *testing.T) {
	random, x := rand.New(rand.NewPCG(1, 2)), blas.New(3000, 77)
	for i := range x.Data {
		x.Data[i] = random.Float32()
	}
	var labels []string
	var odd []int
	for i := range x.Rows {
		if labels = append(labels, fmt.Sprint("=", random.Int())); i%2 == 1 {
			odd = append(odd, i)
		}
	}
	set, err := dataset.New(x, labels, labels)
	must(t, err)
	set.Name = labels
	path := filepath.Join(t.TempDir(), "out.parquet")
	must(t, dataset.Write(dataset.WriteOptions{Formats: formats}, path, set))
	whole, err := dataset.Read(dataset.Options{Formats: formats}, path)
	must(t, err)
	half, err := dataset.Read(dataset.Options{Formats: formats, Shard: dataset.Shard{Index: 1, Count: 2}}, path)
	must(t, err)
	if want := set.Subset(odd); !reflect.DeepEqual(whole, set) || !reflect.DeepEqual(half.X, want.X) || !reflect.DeepEqual(half.Name, want.Name) {
		t.Error("the rows changed")
	}
}

func readBytes(data []byte) (*dataset.Set, error) {
	file, err := fstest.MapFS{"file": {Data: data}}.Open("file")
	if err != nil {
		return nil, err
	}
	return dataset.Read(dataset.Options{Formats: formats, Format: "parquet", Stdin: file}, "-")
}

func TestDamagedFiles(t *testing.T) {
	data, err := os.ReadFile("testdata/plain.parquet")
	must(t, err)
	// The first page's header gives its type and then its size, which becomes 1 GB.
	inflated := bytes.Clone(data)
	copy(inflated[4:], "\x15\x04\x15\x80\x80\x80\x80\x08\x15\x02\x00")
	for want, file := range map[string][]byte{"truncated": data[:len(data)/2], "would expand": inflated} {
		if _, err := readBytes(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParquet(f *testing.F) {
	for _, name := range []string{"list", "plain"} {
		data, err := os.ReadFile("testdata/" + name + ".parquet")
		must(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if set, err := readBytes(data); err == nil {
			must(t, set.Validate())
		}
	})
}
