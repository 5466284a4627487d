package face

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// networksVariable names further folders in which to look for network files.
const networksVariable = "CROSSVIEW_NETWORKS"

// maxNetworkBytes is the most that the ONNX format can hold in one file.
const maxNetworkBytes int64 = 2 << 30

// NetworkFile is an ONNX file that a model depends on.
type NetworkFile struct {
	Path string `json:"path"`
	// SHA256 is the file's hash in hexadecimal. New fills it, and a file with
	// another hash is refused from then on.
	SHA256 string `json:"sha256,omitempty"`
}

func (f NetworkFile) name() string { return filepath.Base(f.Path) }

// read returns the file's content, and records its hash and full path if it has
// no hash yet. A file with a hash may have moved to one of the given folders.
func (f *NetworkFile) read(folders []string) ([]byte, error) {
	if f.SHA256 == "" {
		data, hash, err := readAndHash(f.Path)
		if err != nil {
			return nil, err
		}
		f.SHA256 = hash
		f.Path, err = filepath.Abs(f.Path)
		return data, err
	}
	paths := []string{f.Path}
	for _, folder := range slices.Concat(folders, filepath.SplitList(os.Getenv(networksVariable))) {
		paths = append(paths, filepath.Join(folder, f.name()))
	}
	failure := fmt.Errorf("cannot find the network %s: put it there, beside the model, or in a folder that %s names",
		f.Path, networksVariable)
	for _, path := range paths {
		data, hash, err := readAndHash(path)
		switch {
		case hash == f.SHA256:
			return data, nil
		case err == nil:
			failure = fmt.Errorf("%s is not the network used in training: its SHA-256 is %s, not %s", path, hash, f.SHA256)
		case !errors.Is(err, fs.ErrNotExist):
			failure = err
		}
	}
	return nil, failure
}

func readAndHash(path string) (data []byte, hash string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxNetworkBytes {
		return nil, "", fmt.Errorf("%s is not a regular file of at most %d GiB", path, maxNetworkBytes>>30)
	}
	if data, err = os.ReadFile(path); err != nil {
		return nil, "", err
	}
	sum := sha256.Sum256(data)
	return data, hex.EncodeToString(sum[:]), nil
}

// Runtime loads the content of ONNX files. The package face/onnx has the one in
// use; it is an interface so that programs without networks need not link it.
type Runtime interface {
	LoadCNN(file []byte) (Network, error)
	LoadDetector(file []byte) (Detector, error)
}

// Network is a loaded CNN. Many goroutines may call Describe at once.
type Network interface {
	// InputSize returns the size that the network takes, or 0 where it is free.
	InputSize() (width, height int)
	// Describe returns the output for an image of the size in settings.
	Describe(img *image.RGBA, settings *CNN) ([]float32, error)
	Close() error
}

// Detector is a loaded face detector. Many goroutines may call Detect at once.
type Detector interface {
	// Detect returns the faces in an opaque image, the one to use first. Each is
	// x and y of five key points: the eye on the image's left, the other eye, the
	// nose tip, and the mouth's corners from the left.
	Detect(img image.Image) ([][]float32, error)
	Close() error
}

var networkRuntime Runtime = noRuntime{}

// Register sets the runtime. The package face/onnx calls it when imported.
func Register(r Runtime) { networkRuntime = r }

type noRuntime struct{}

var errNoRuntime = errors.New(`this program has no ONNX support: add import _ "github.com/crossview-ml/crossview/face/onnx"`)

func (noRuntime) LoadCNN([]byte) (Network, error)       { return nil, errNoRuntime }
func (noRuntime) LoadDetector([]byte) (Detector, error) { return nil, errNoRuntime }
