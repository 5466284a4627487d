//go:build cgo

package onnx

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const builtWithCgo = true

func TestMissingRuntimeSaysHowToInstallIt(t *testing.T) {
	const absent = "no-such-library.so"
	if os.Getenv(libraryVariable) != absent { // a process loads the library only once
		child := exec.Command(os.Args[0], "-test.run", t.Name())
		child.Env = append(os.Environ(), libraryVariable+"="+absent)
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	if _, err := Load([]byte{0}); err == nil || !strings.Contains(err.Error(), absent) || !strings.Contains(err.Error(), "micromamba create") {
		t.Errorf("got %v", err)
	}
}

func TestFindLibrary(t *testing.T) {
	home := t.TempDir()
	prefix := filepath.Join(home, ".cache", "crossview", "onnxruntime")
	if err := os.MkdirAll(filepath.Join(prefix, "lib"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"libonnxruntime.so", "libonnxruntime.dylib"} {
		if err := os.WriteFile(filepath.Join(prefix, "lib", name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", home)
	for _, chosen := range []string{"", prefix, filepath.Join(prefix, "lib"), filepath.Join(prefix, "lib", "libonnxruntime.so")} {
		t.Setenv(libraryVariable, chosen)
		if got := findLibrary(); filepath.Dir(got) != filepath.Join(prefix, "lib") {
			t.Errorf("with %q, found %s", chosen, got)
		}
	}
}
