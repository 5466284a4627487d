package tensorfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func sample() *File {
	return &File{
		Kind:     Gallery,
		Metadata: map[string]string{"note": `"crossview.crc32c":"00000000" <é>`},
		Tensors: map[string]Tensor{
			"a":     {Shape: []int{3}, Bytes: []byte("abc")},
			"rows":  {Shape: []int{2, 2}, Float32: []float32{1, -2, 3, 4.5}},
			"ids":   {Shape: []int{2}, Int32: []int32{7, -1}},
			"empty": {Shape: []int{0, 5}, Float32: []float32{}},
		},
	}
}

func encode(t testing.TB, f *File) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, f); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func decode(data []byte) (*File, error) {
	return Read(bytes.NewReader(data), int64(len(data)), Gallery)
}

// sealed returns a file with the given header text and a right checksum.
func sealed(text string, data []byte) []byte {
	sum := startChecksum([]byte(text))
	sum.Write(data)
	header := swapChecksum([]byte(text), blankChecksum, digits(sum))
	return append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), data...)
}

const identity = `{"__metadata__":{"crossview.crc32c":"00000000","crossview.kind":"gallery","crossview.version":"1"}`

func TestRoundTrip(t *testing.T) {
	want := sample()
	large := make([]float32, 3<<20)
	for i := range large {
		large[i] = float32(i)
	}
	want.Tensors["large"] = Tensor{Shape: []int{len(large)}, Float32: large}
	data := encode(t, want)
	got, err := decode(data)
	if err != nil || !bytes.Equal(encode(t, got), data) {
		t.Fatalf("the file changed; error %v", err)
	}
	if got, _ := decode(encode(t, sample())); !reflect.DeepEqual(got, sample()) {
		t.Errorf("got %+v", got)
	}
}

func TestLayoutIsSafetensors(t *testing.T) {
	f := &File{Kind: Gallery, Tensors: map[string]Tensor{"x": {Shape: []int{1}, Float32: []float32{1}}}}
	text := identity + `,"x":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}`
	text += strings.Repeat(" ", -len(text)&7)
	if got, want := encode(t, f), sealed(text, []byte{0, 0, 0x80, 0x3f}); !bytes.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestEveryDamagedByteAndEveryCutIsRefused(t *testing.T) {
	data := encode(t, sample())
	for i := range data {
		damaged := bytes.Clone(data)
		damaged[i] ^= 1 << (i % 8)
		if _, err := decode(damaged); err == nil {
			t.Errorf("a flipped bit in byte %d passed", i)
		}
		if _, err := decode(data[:i]); err == nil {
			t.Errorf("the first %d bytes passed", i)
		}
	}
}

func TestMessagesNameTheCause(t *testing.T) {
	good := encode(t, sample())
	tensor := func(shape, offsets string) string {
		return `{"dtype":"F32","shape":[` + shape + `],"data_offsets":[` + offsets + `]}`
	}
	for _, c := range []struct {
		want string
		data []byte
	}{
		{"not a crossview", []byte("label,x\n1,2\n")},
		{"the limit is", []byte("\xff\xff\xff\xff\xff\xff\xff\xff{}")},
		{"another program", sealed(`{}`, nil)},
		{"cut short", good[:40]},
		{"cut short", sealed(identity+`,"x":`+tensor("1000000000000", "0,4000000000000")+`}`, nil)},
		{"bad type, shape", sealed(identity+`,"x":`+tensor("4294967296,4294967296", "0,0")+`}`, nil)},
		{"bad type, shape", sealed(identity+`,"x":`+tensor("-1,-1", "0,4")+`}`, make([]byte, 4))},
		{"overlap", sealed(identity+`,"x":`+tensor("1", "0,4")+`,"y":`+tensor("1", "0,4")+`}`, make([]byte, 4))},
		{"follow its last", append(bytes.Clone(good), 0)},
		{"checksum", bytes.Replace(good, []byte("abc"), []byte("abd"), 1)},
		{"version 2", sealed(strings.Replace(identity, `"1"`, `"2"`, 1)+"}", nil)},
		{"not a gallery", encode(t, &File{Kind: Model})},
	} {
		if _, err := decode(c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestWriteRefusesWhatItCannotKeep(t *testing.T) {
	for _, metadata := range []map[string]string{{kindKey: "x"}, {"a": "\xff"}, {"a": strings.Repeat("x", maxHeader)}} {
		if Write(new(bytes.Buffer), &File{Kind: Model, Metadata: metadata}) == nil {
			t.Errorf("%.40q passed", metadata)
		}
	}
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "people")
	if err := os.WriteFile(path, encode(t, sample()), 0o600); err != nil {
		t.Fatal(err)
	}
	if kind, err := KindOf(path); kind != Gallery || err != nil {
		t.Errorf("got %q, %v", kind, err)
	}
	if _, err := Open(path, Model); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
	if _, err := KindOf(dir); !errors.Is(err, ErrForeign) {
		t.Errorf("got %v for a folder", err)
	}
	if _, err := Open(path+"x", Gallery); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
}

// FuzzRead also seals its input, which takes it past the checksum.
func FuzzRead(f *testing.F) {
	f.Add(string(encode(f, sample())), []byte{})
	f.Add(identity+`,"x":{"dtype":"I32","shape":[1,1],"data_offsets":[0,4]}}`, []byte{1, 2, 3, 4})
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		for _, input := range [][]byte{[]byte(text), sealed(text, data)} {
			file, err := decode(input)
			if err != nil {
				continue
			}
			written := encode(t, file)
			if again, err := decode(written); err != nil || !bytes.Equal(encode(t, again), written) {
				t.Fatalf("an accepted file does not survive writing: %v", err)
			}
		}
	})
}

func BenchmarkOpen500MB(b *testing.B) {
	const values = 125_000_000
	path := filepath.Join(b.TempDir(), "large")
	f := &File{Kind: Gallery, Tensors: map[string]Tensor{"x": {Shape: []int{values}, Float32: make([]float32, values)}}}
	if err := os.WriteFile(path, encode(b, f), 0o600); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(4 * values)
	for b.Loop() {
		if _, err := Open(path, Gallery); err != nil {
			b.Fatal(err)
		}
	}
}
