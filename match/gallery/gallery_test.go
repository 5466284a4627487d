package gallery

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/tensorfile"
	"github.com/crossview-ml/crossview/kernels"
)

const model = "0123abcd"

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v does not mention %q", err, part)
		}
	}
}

// embed gives each name its own unit row.
func embed(names ...string) blas.Matrix {
	x := blas.New(len(names), 32)
	for i, name := range names {
		var seed [32]byte
		copy(seed[:], name)
		random := rand.New(rand.NewChaCha8(seed))
		for j := range x.Cols {
			x.Row(i)[j] = float32(random.NormFloat64())
		}
		kernels.Normalize(x.Row(i), 1)
	}
	return x
}

func enrol(people ...string) func(*Gallery) error {
	return func(g *Gallery) error { return g.Add(embed(people...), people, nil) }
}

func TestChangesFollowAPlainList(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "staff"), rand.New(rand.NewPCG(1, 2))
	want := []Person{}
	for step := range 60 {
		person := []string{"007", "7", "a\x00\xff\n", "=Zoë", "Ann"}[random.IntN(5)]
		names := []string{fmt.Sprint(step, "a"), fmt.Sprint(step, "b")}
		at := slices.IndexFunc(want, func(p Person) bool { return p.Name == person })
		check(Update(t.Context(), path, model, func(g *Gallery) error {
			switch action := random.IntN(3); {
			case at >= 0 && action == 0:
				want = slices.Delete(want, at, at+1)
				return g.Remove(person)
			case at >= 0 && action == 1:
				want[at].Rows = append(want[at].Rows, names...)
				return g.Add(embed(names...), []string{person, person}, names)
			}
			want = append(slices.DeleteFunc(want, func(p Person) bool { return p.Name == person }), Person{person, names})
			return g.Replace(embed(names...), []string{person, person}, names)
		}))
		g := must(Open(path, model))
		if !reflect.DeepEqual(g.People(), want) {
			t.Fatalf("step %d: got %q, want %q", step, g.People(), want)
		}
		for _, p := range want {
			for i, found := range must(g.Search(t.Context(), embed(p.Rows...), 10)) {
				if len(found) != len(want) || found[0].Person != p.Name || found[0].Row != p.Rows[i] || found[0].Score < 0.9999 {
					t.Fatalf("step %d: %s found %v", step, p.Rows[i], found)
				}
			}
		}
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	g := New(model)
	_, err := g.Search(t.Context(), embed("Ann"), 1)
	wantError(t, err, "empty")
	check(enrol("Ann", "Jose\u0301")(g))
	long, broken := embed("Ann"), embed("Ann")
	long.Data[0], broken.Data[0] = 2, float32(math.NaN())
	ann := []string{"Ann"}
	wantError(t, g.Replace(long, ann, nil), `row 1 ("Ann") has length`)
	wantError(t, g.Add(broken, ann, nil), "length NaN")
	wantError(t, g.Add(embed("Ann"), []string{""}, nil), "no person")
	wantError(t, g.Add(blas.New(1, 3), ann, nil), "3 values", "have 32")
	wantError(t, g.Add(blas.Matrix{}, nil, nil), "no rows")
	wantError(t, g.Remove("Ann", "Bo"), `"Bo" is not in the gallery`)
	if g.Prepare(); g.Rows() != 2 || g.Width() != 32 || g.Model() != model {
		t.Errorf("the gallery now holds %v", g.People())
	}
	check(g.Remove("José", "Ann"))
	_, err = g.Search(t.Context(), embed("Ann"), 1)
	wantError(t, err, "empty")
}

// The stored file must stay readable for as long as format version 1 is.
func TestFormatVersion1(t *testing.T) {
	g := must(Open("testdata/v1.gallery", model))
	want := []Candidate{{"Zoë", 1, "zoe-2.jpg"}, {"007", 0.6, ""}}
	if got := must(g.Search(t.Context(), blas.Wrap(1, 3, []float32{0, 1, 0}), 5))[0]; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOpenRefusals(t *testing.T) {
	_, err := Open("testdata/v1.gallery", "feedface")
	wantError(t, err, "v1.gallery", model, "feedface")
	path, content := filepath.Join(t.TempDir(), "staff"), must(os.ReadFile("testdata/v1.gallery"))
	content[len(content)-1] ^= 1
	for want, damaged := range map[string][]byte{"checksum": content, "cut short": content[:len(content)-1], "not a crossview": []byte("name,x\nAnn,1\n")} {
		check(os.WriteFile(path, damaged, 0o600))
		wantError(t, Update(t.Context(), path, model, enrol("Ann")), "staff", want)
		if !bytes.Equal(must(os.ReadFile(path)), damaged) {
			t.Error("a file that could not be read was overwritten")
		}
	}
}

// FuzzDecode starts behind the checksum, which a fuzzer would never get past.
func FuzzDecode(f *testing.F) {
	f.Add(uint8(3), uint8(2), []byte{0, 1, 0}, "AnnBo", []byte{3, 2}, "ab", []byte{1, 0, 1})
	f.Add(uint8(0), uint8(0), []byte{}, "", []byte{}, "", []byte{})
	f.Add(uint8(2), uint8(2), []byte{0}, "A", []byte{1}, "", []byte{0})
	f.Add(uint8(1), uint8(2), []byte{0}, "A", []byte{2}, "", []byte{0})
	f.Add(uint8(1), uint8(2), []byte{255}, "A", []byte{1}, "", []byte{0})
	f.Add(uint8(1), uint8(2), []byte{0}, "AB", []byte{1, 1}, "", []byte{0})
	f.Fuzz(func(t *testing.T, rows, cols uint8, person []byte, people string, peopleLengths []byte, names string, nameLengths []byte) {
		numbers := func(values []byte) (tensor tensorfile.Tensor) {
			for _, v := range values {
				tensor.Int32 = append(tensor.Int32, int32(int8(v)))
			}
			return tensor
		}
		g, err := decode(&tensorfile.File{Tensors: map[string]tensorfile.Tensor{
			embeddingsKey: {Shape: []int{int(rows), int(cols)}, Float32: make([]float32, int(rows)*int(cols))},
			personKey:     numbers(person),
			peopleKey:     {Bytes: []byte(people)}, peopleKey + lengthsSuffix: numbers(peopleLengths),
			namesKey: {Bytes: []byte(names)}, namesKey + lengthsSuffix: numbers(nameLengths),
		}})
		if err != nil {
			return
		}
		var saved bytes.Buffer
		check(g.write(&saved))
		again := must(decode(must(tensorfile.Read(bytes.NewReader(saved.Bytes()), int64(saved.Len()), tensorfile.Gallery))))
		if !reflect.DeepEqual(again.People(), g.People()) {
			t.Fatalf("saved %q, read %q", g.People(), again.People())
		}
		if rows > 0 && len(must(g.Search(t.Context(), blas.New(1, int(cols)), 300))[0]) != len(g.people) {
			t.Fatal("a search for everyone missed someone")
		}
	})
}
