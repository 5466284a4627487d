package dataset

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/crossview-ml/crossview/internal/array"
	"github.com/crossview-ml/crossview/internal/matfile"
	"github.com/crossview-ml/crossview/internal/npy"
	"github.com/crossview-ml/crossview/internal/table"
)

// file is one open input. Once open, it is a folder, an image, arrays or a table.
type file struct {
	Options
	path   string
	labels *labelFile // from Options.Labels, or nil
	close  func()

	format string
	arrays []array.Array
	matrix *npy.File // set for a .npy file, beside arrays
	table  table.Source
}

// openFile finds a file's format and reads its header. Close it unless it fails.
func openFile(ctx context.Context, o Options, path string, labels *labelFile) (*file, error) {
	ctx, cancel := context.WithCancel(ctx)
	f := &file{Options: o, path: path, labels: labels, close: cancel}
	var r io.Reader = os.Stdin
	if path != "-" {
		opened, err := os.Open(path)
		if err != nil {
			cancel()
			return nil, f.blame(errors.Unwrap(err))
		}
		r, f.close = opened, func() { cancel(); _ = opened.Close() }
	} else if o.Stdin != nil {
		r = o.Stdin
	}
	if err := f.open(ctx, r); err != nil {
		f.close()
		return nil, f.blame(err)
	}
	return f, nil
}

// randomAccess is what the binary formats need, and a pipe lacks.
type randomAccess interface {
	io.ReaderAt
	Stat() (fs.FileInfo, error)
}

func (f *file) open(ctx context.Context, r io.Reader) (err error) {
	size := int64(-1)
	at, _ := r.(randomAccess)
	if at != nil {
		if info, err := at.Stat(); err != nil {
			return err
		} else if info.IsDir() {
			f.format = "folder"
			return nil
		} else if info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	buffered := bufio.NewReader(r)
	start, err := peek(ctx, buffered)
	switch f.format = cmp.Or(f.Format, f.guessFormat(start)); {
	case f.format == "image":
		return nil
	case err != nil && unreadable[f.format] == "":
		return err
	case f.format == "csv" || f.format == "tsv" || f.format == "jsonl":
		return f.openText(ctx, table.Input{Reader: buffered, Live: size < 0})
	case unreadable[f.format] != "":
		return errors.New(unreadable[f.format])
	case size < 0:
		return fmt.Errorf("a pipe can carry CSV or JSON Lines, but %s must be a file", f.format)
	}
	switch f.format {
	case "npy":
		var matrix npy.File
		matrix, err = npy.Open(at, size)
		f.matrix, f.arrays = &matrix, []array.Array{matrix.Array}
	case "npz":
		f.arrays, err = npy.OpenArchive(at, size)
	case "mat":
		f.arrays, err = matfile.Read(at, size)
	}
	for _, format := range f.Formats {
		if format.Name == f.format {
			f.table, err = format.Open(at, size)
			return err
		}
	}
	if f.format == "parquet" {
		return errors.New("to read Parquet, add parquet.Format() to Options.Formats")
	}
	return err
}

// peek returns the first bytes to arrive, or gives up when ctx ends.
func peek(ctx context.Context, r *bufio.Reader) ([]byte, error) {
	arrived := make(chan error, 1)
	go func() {
		_, err := r.Peek(1)
		arrived <- err
	}()
	select {
	case err := <-arrived:
		if err != nil {
			return nil, err
		}
		return r.Peek(r.Buffered())
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// unreadable says what to do about formats that data often comes in.
var unreadable = map[string]string{
	"hdf5":   "it is an HDF5 file, which cannot be read; save its arrays with numpy.savez, or from Octave with save -v7",
	"gzip":   "it is compressed; unpack it, or pipe it in with zcat and read -",
	"excel":  "it is a spreadsheet; save it as CSV",
	"pickle": "it is a Python pickle, which cannot be read safely; save its arrays with numpy.savez",
	"photo":  "this kind of image cannot be read; convert it to JPEG or PNG",
}

func (f *file) guessFormat(start []byte) string {
	signatures := [][2]string{{"npy", npy.Magic}, {"npz", "PK\x03\x04"}, {"parquet", "PAR1\x15"}, {"hdf5", "\x89HDF"},
		{"gzip", "\x1f\x8b"}, {"mat", matfile.Magic + "5.0 MAT"}, {"mat", matfile.Magic + "7.3 MAT"}}
	extension := extensionOf(f.path)
	for _, format := range f.Formats {
		if extension == format.Name {
			return extension
		}
		signatures = append(signatures, [2]string{format.Name, format.Magic})
	}
	switch {
	case isImage(f.path):
		return "image"
	case isOtherImage(f.path):
		return "photo"
	case extension == "xlsx" || extension == "xls" || extension == "ods":
		return "excel"
	case extension == "pkl" || extension == "pickle" || extension == "pt":
		return "pickle"
	}
	for _, signature := range signatures {
		if bytes.HasPrefix(start, []byte(signature[1])) {
			return signature[0]
		}
	}
	switch extension {
	case "npy", "npz", "mat", "csv", "tsv", "jsonl":
		return extension
	}
	if bytes.IndexAny(bytes.TrimLeft(start, "\ufeff \t\r\n"), "{[") == 0 || extension == "json" || extension == "ndjson" {
		return "jsonl"
	}
	return "csv"
}

func extensionOf(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

func (f *file) openText(ctx context.Context, in table.Input) (err error) {
	if f.Encoding != "" {
		if in.Encoding, err = htmlindex.Get(f.Encoding); err != nil {
			return fmt.Errorf("--encoding %q is unknown; try a name such as windows-1252, shift_jis or gbk", f.Encoding)
		}
	}
	if f.format == "jsonl" {
		f.table, err = table.OpenJSONLines(ctx, in)
	} else {
		f.table, err = table.OpenCSV(ctx, in, table.Dialect{Header: f.Header, Decimal: f.Decimal, IsName: isUsualName, Note: f.note})
	}
	return err
}

func (f *file) title() string {
	if f.path == "-" {
		return "standard input"
	}
	return f.path
}

func (f *file) note(format string, args ...any) {
	if f.Note != nil {
		f.Note(f.title() + ": " + fmt.Sprintf(format, args...))
	}
}

// blame makes an error name the file.
func (f *file) blame(err error) error {
	if bad, ok := errors.AsType[*RowError](err); ok {
		bad.File = cmp.Or(bad.File, f.title())
		return bad
	} else if err == io.EOF { //nolint:errorlint // EOF is never wrapped on its way here
		err = errNoRows
	}
	return fmt.Errorf("%s: %w", f.title(), err)
}

// reject hands a bad row to the caller if it has asked for them, and otherwise
// returns the row as an error.
func (f *file) reject(bad *RowError) error {
	if bad.File = f.title(); f.Reject == nil {
		return bad
	}
	return f.Reject(bad)
}
