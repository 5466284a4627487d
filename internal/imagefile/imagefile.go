// Package imagefile decodes image files by their content, turns them upright,
// and refuses oversized ones from the header alone.
package imagefile

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // each of these registers a format
	_ "image/png"
	"io"
	"os"

	_ "golang.org/x/image/bmp" // and so does each of these
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"
)

const (
	maxPixels = 8192 * 8192
	maxSide   = 16384 // scaling takes memory in proportion to the height, however narrow the image
	maxBytes  = 256 << 20

	// Decoders allocate for the size in the header before they read any pixels.
	// No picture with content packs this tightly, so a large one that claims to
	// is truncated or a bomb.
	maxPixelsPerByte = 1024
	alwaysPlausible  = 2048 * 2048
)

// File is an image whose header has passed the checks.
type File struct {
	// Width and Height are those of the upright image.
	Width, Height int

	data        []byte
	orientation int
}

// Open reads a file and checks its header. Its errors do not repeat the path.
func Open(path string) (*File, error) {
	data, err := read(path)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return nil, pathErr.Err
	} else if err != nil {
		return nil, err
	}
	return Parse(data)
}

func read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxBytes {
		return nil, fmt.Errorf("the file has %d MiB; the limit for an image is %d", info.Size()>>20, maxBytes>>20)
	}
	buffer := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = buffer.ReadFrom(io.LimitReader(f, maxBytes))
	return buffer.Bytes(), err
}

// Parse checks the header of an image held in memory.
func Parse(data []byte) (*File, error) {
	width, height, err := size(data)
	if errors.Is(err, image.ErrFormat) {
		return nil, errors.New("not a JPEG, PNG, PGM, PPM, BMP, TIFF or WebP image")
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the image's header: %w", err)
	}
	switch {
	case width <= 0 || height <= 0:
		return nil, fmt.Errorf("the image is empty (%dx%d)", width, height)
	case max(width, height) > maxSide || width*height > maxPixels:
		return nil, fmt.Errorf("the image is %dx%d; the limit is %d megapixels, and %d pixels a side",
			width, height, maxPixels/1_000_000, maxSide)
	case width*height > max(alwaysPlausible, len(data)*maxPixelsPerByte):
		return nil, fmt.Errorf("the header claims %dx%d pixels, too many for a file of %d bytes", width, height, len(data))
	}
	f := &File{Width: width, Height: height, data: data, orientation: orientation(data)}
	if f.orientation >= firstTransposed {
		f.Width, f.Height = height, width
	}
	return f, nil
}

func size(data []byte) (width, height int, err error) {
	if isNetpbm(data) {
		header, _, err := parseNetpbmHeader(data)
		return header.width, header.height, err
	}
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	return config.Width, config.Height, err
}

// Decode returns the upright image.
func (f *File) Decode() (img image.Image, err error) {
	if isNetpbm(f.data) {
		img, err = decodeNetpbm(f.data)
	} else {
		img, _, err = image.Decode(bytes.NewReader(f.data))
	}
	if deep, ok := img.(*image.Gray16); ok && err == nil {
		img, err = fromGray16(deep)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot decode the image: %w", err)
	}
	return upright(img, f.orientation), nil
}
