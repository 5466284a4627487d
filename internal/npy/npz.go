package npy

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/crossview-ml/crossview/internal/array"
)

const maxArrays = 10_000

// OpenArchive reads the headers of the arrays in a .npz file.
func OpenArchive(r io.ReaderAt, size int64) ([]array.Array, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("the archive is truncated or damaged: %w", err)
	}
	if len(archive.File) > maxArrays {
		return nil, fmt.Errorf("the archive has %d entries, past the limit of %d", len(archive.File), maxArrays)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	var arrays []array.Array
	var unpacked uint64
	for _, entry := range archive.File {
		name, ok := strings.CutSuffix(entry.Name, ".npy")
		if !ok || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		// Entries may overlap, so the limit is on their sum.
		unpacked += min(entry.UncompressedSize64, 1<<50)
		if err := array.CheckExpansion(uint64(size), unpacked); err != nil {
			return nil, err
		}
		a, _, err := openEntry(entry, size)
		if err != nil {
			return nil, fmt.Errorf("array %q: %w", name, err)
		}
		if a.Name, err = url.PathUnescape(name); err != nil {
			a.Name = name
		}
		a.Open = func() (io.Reader, error) {
			_, r, err := openEntry(entry, size)
			return r, err
		}
		arrays = append(arrays, a)
	}
	if len(arrays) == 0 {
		return nil, errors.New("it is a zip archive without NumPy arrays; save a spreadsheet as CSV, and unpack an archive of images")
	}
	return arrays, nil
}

// openEntry returns an entry's array and a reader at its first element.
func openEntry(entry *zip.File, archiveSize int64) (array.Array, io.Reader, error) {
	if entry.CompressedSize64 > uint64(archiveSize) ||
		entry.Method == zip.Store && entry.UncompressedSize64 > entry.CompressedSize64 {
		return array.Array{}, nil, array.ErrTruncated
	}
	r, err := entry.Open() // holds nothing that needs closing
	if err != nil {
		return array.Array{}, nil, err
	}
	a, _, err := readHeader(r, int64(entry.UncompressedSize64))
	return a, r, err
}
