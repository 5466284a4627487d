package gallery

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

var kills = flag.Int("kills", 16, "how many writers TestKilledWriters kills")

const writerVariable = "CROSSVIEW_TEST_GALLERY_WRITER"

// TestMain turns the test binary into a writer, which enrols people without end
// and prints each name once it is saved.
func TestMain(m *testing.M) {
	name := os.Getenv(writerVariable)
	for i := 0; name != ""; i++ {
		person := fmt.Sprintf("%s-%d", name, i)
		check(Update(context.Background(), os.Args[1], model, enrol(person)))
		fmt.Println(person)
	}
	m.Run()
}

// killWriter lets a writer save some people, kills it a moment later, and
// returns everyone whom it acknowledged.
func killWriter(t *testing.T, path, name string, saves int, delay time.Duration) (acknowledged []string) {
	writer := exec.CommandContext(t.Context(), os.Args[0], path)
	writer.Env, writer.Stderr = append(os.Environ(), writerVariable+"="+name), os.Stderr
	lines := bufio.NewScanner(must(writer.StdoutPipe()))
	check(writer.Start())
	for lines.Scan() {
		if acknowledged = append(acknowledged, lines.Text()); len(acknowledged) == saves {
			time.Sleep(delay)
			check(writer.Process.Kill())
		}
	}
	if _ = writer.Wait(); writer.ProcessState.Exited() {
		t.Errorf("writer %s failed by itself", name)
	}
	return acknowledged
}

func checkHolds(t *testing.T, path string, people []string) {
	t.Helper()
	for i, found := range must(must(Open(path, model)).Search(t.Context(), embed(people...), 1)) {
		if found[0].Person != people[i] || found[0].Score < 0.9999 {
			t.Fatalf("%s was lost", people[i])
		}
	}
}

// holders lists the files in and below a folder that hold a person's name or row.
func holders(folder, person string) (paths []string) {
	row := must(binary.Append(nil, binary.LittleEndian, embed(person).Data))
	check(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content := must(os.ReadFile(path)); bytes.Contains(content, row) || bytes.Contains(content, []byte(person)) {
				paths = append(paths, path)
			}
		}
		return err
	}))
	return paths
}

func TestKilledWriters(t *testing.T) {
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	path := filepath.Join(folder, "staff")
	// The crowd makes a save long enough to be killed in the middle of.
	check(Update(t.Context(), path, model, enrol(slices.Repeat([]string{"crowd"}, 2000)...)))
	var acknowledged []string
	leftovers := 0
	for kill := range *kills {
		check(Update(t.Context(), path, model, enrol("the leaver")))
		acknowledged = append(acknowledged, killWriter(t, path, fmt.Sprint(kill), 1, time.Duration(random.IntN(8000))*time.Microsecond)...)
		checkHolds(t, path, acknowledged)
		leftovers += len(holders(folder, "the leaver")) - 1
		check(Update(t.Context(), path, AnyModel, func(g *Gallery) error { return g.Remove("the leaver") }))
		if files := holders(folder, "the leaver"); files != nil {
			t.Fatalf("a removed person is still in %v", files)
		}
	}
	t.Logf("%d kills, %d rows acknowledged, %d unfinished copies deleted", *kills, len(acknowledged), leftovers)
}

func TestEightWritersAtOnce(t *testing.T) {
	path, link := filepath.Join(t.TempDir(), "staff"), filepath.Join(t.TempDir(), "link")
	var writers sync.WaitGroup
	acknowledged := make([][]string, 8)
	for round := range 2 { // first racing to create the file, then under two names
		for w := range acknowledged {
			writers.Go(func() {
				saved := killWriter(t, []string{path, link}[w%2*round], fmt.Sprint(round, w), 4, 0)
				acknowledged[w] = append(acknowledged[w], saved...)
			})
		}
		writers.Wait()
		if round == 0 {
			check(os.Symlink(path, link))
		}
	}
	checkHolds(t, path, slices.Concat(acknowledged...))
	must(os.Readlink(link))
}

func TestUpdateKeepsPermissionsAndNeighbours(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "staff")
	check(Update(t.Context(), path, model, enrol("Ann Lee", "Bo")))
	check(Update(t.Context(), path+"2", model, enrol("Ann Lee")))
	check(os.Chmod(path, 0o640))
	check(os.WriteFile(filepath.Join(folder, ".staff.work", ".next123"), must(os.ReadFile(path)), 0o600))
	check(Update(t.Context(), path, AnyModel, func(g *Gallery) error { return g.Remove("Ann Lee", "Bo") }))
	if mode, files := must(os.Stat(path)).Mode(), holders(folder, "Ann Lee"); mode != 0o640 || !slices.Equal(files, []string{path + "2"}) {
		t.Errorf("the mode is %v, and the removed person is in %v", mode, files)
	}
	if g := must(Open(path, model)); g.Rows() != 0 {
		t.Errorf("the gallery holds %v", g.People())
	}
	if check(os.Chmod(path, 0o440)); os.Getuid() != 0 {
		wantError(t, Update(t.Context(), path, model, enrol("Cy")), "cannot save", "permission denied")
	}
}

func TestFailedUpdatesChangeNothing(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "staff")
	wantError(t, Update(t.Context(), path, AnyModel, enrol("Ann")), "no such file")
	wantError(t, Update(t.Context(), path, "", enrol("Ann")), "fingerprint")
	wantError(t, Update(t.Context(), filepath.Join(path, "inner"), model, enrol("Ann")), "no such file")
	if entries := must(os.ReadDir(folder)); len(entries) != 0 {
		t.Errorf("refusals left %v behind", entries)
	}
	check(Update(t.Context(), path, model, enrol("Ann")))
	before := must(os.ReadFile(path))
	if _, ok := errors.AsType[*WrongModelError](Update(t.Context(), path, "feedface", enrol("Bo"))); !ok {
		t.Error("another model's rows were accepted")
	}
	wantError(t, Update(t.Context(), path, model, func(g *Gallery) error {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		return errors.Join(enrol("Bo")(g), Update(ctx, path, model, enrol("Cy")))
	}), "cannot lock")
	ctx, cancel := context.WithCancel(t.Context())
	wantError(t, Update(ctx, path, model, func(g *Gallery) error { cancel(); return enrol("Bo")(g) }), "canceled")
	if !bytes.Equal(must(os.ReadFile(path)), before) {
		t.Error("the file changed")
	}
}
