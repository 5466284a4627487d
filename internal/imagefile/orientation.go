package imagefile

import (
	"bytes"
	"encoding/binary"
	"image"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

// EXIF orientations run from 1 to 8; the last four swap width and height.
const (
	asStored        = 1
	firstTransposed = 5
	lastOrientation = 8
)

const exifPrefix = "Exif\x00\x00"

// orientation returns a file's EXIF orientation. Like image viewers, it takes
// damaged metadata as none.
func orientation(data []byte) int {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xd8")):
		data = jpegExif(data[2:])
	case bytes.HasPrefix(data, []byte("\x89PNG\r\n\x1a\n")):
		data = pngExif(data[8:])
	case bytes.HasPrefix(data, []byte("RIFF")):
		data = webpExif(after(data, 12))
	}
	return tiffOrientation(bytes.TrimPrefix(data, []byte(exifPrefix)))
}

// after returns what follows the first n bytes, if anything does.
func after(data []byte, n uint64) []byte { return data[min(n, uint64(len(data))):] }

func jpegExif(segments []byte) []byte {
	const app1, startOfScan, fill = 0xe1, 0xda, 0xff
	for len(segments) >= 4 && segments[0] == 0xff && segments[1] != startOfScan {
		switch {
		case segments[1] == fill:
			segments = segments[1:]
		case segments[1] == app1 && bytes.HasPrefix(segments[4:], []byte(exifPrefix)):
			return segments[4:]
		default:
			segments = after(segments, 2+uint64(binary.BigEndian.Uint16(segments[2:])))
		}
	}
	return nil
}

func pngExif(chunks []byte) []byte {
	for len(chunks) >= 8 && string(chunks[4:8]) != "eXIf" {
		chunks = after(chunks, 12+uint64(binary.BigEndian.Uint32(chunks)))
	}
	return after(chunks, 8)
}

func webpExif(chunks []byte) []byte {
	for len(chunks) >= 8 && string(chunks[:4]) != "EXIF" {
		length := uint64(binary.LittleEndian.Uint32(chunks[4:]))
		chunks = after(chunks, 8+length+length%2)
	}
	return after(chunks, 8)
}

// tiffOrientation reads the tag from the first directory of a TIFF structure,
// which is also the form that EXIF data takes.
func tiffOrientation(tiff []byte) int {
	const orientationTag, typeLong, entrySize = 0x0112, 4, 12
	var order binary.ByteOrder
	switch {
	case len(tiff) < 8:
		return asStored
	case string(tiff[:4]) == "II*\x00":
		order = binary.LittleEndian
	case string(tiff[:4]) == "MM\x00*":
		order = binary.BigEndian
	default:
		return asStored
	}
	directory := after(tiff, uint64(order.Uint32(tiff[4:])))
	entries := after(directory, 2)
	for i := 0; len(entries) >= entrySize && i < int(order.Uint16(directory)); i, entries = i+1, entries[entrySize:] {
		if order.Uint16(entries) != orientationTag {
			continue
		}
		value := uint32(order.Uint16(entries[8:]))
		if order.Uint16(entries[2:]) == typeLong {
			value = order.Uint32(entries[8:])
		}
		if asStored <= value && value <= lastOrientation {
			return int(value)
		}
	}
	return asStored
}

// upright returns img as a viewer would show it.
func upright(img image.Image, orientation int) image.Image {
	if orientation == asStored {
		return img
	}
	size := img.Bounds().Size()
	w, h := float64(size.X), float64(size.Y)
	storedToShown := [...]f64.Aff3{
		2: {-1, 0, w, 0, 1, 0},
		3: {-1, 0, w, 0, -1, h},
		4: {1, 0, 0, 0, -1, h},
		5: {0, 1, 0, 1, 0, 0},
		6: {0, -1, h, 1, 0, 0},
		7: {0, -1, h, -1, 0, w},
		8: {0, 1, 0, -1, 0, w},
	}
	if orientation >= firstTransposed {
		size.X, size.Y = size.Y, size.X
	}
	shown := image.NewRGBA(image.Rectangle{Max: size})
	draw.NearestNeighbor.Transform(shown, storedToShown[orientation], img, img.Bounds(), draw.Src, nil)
	return shown
}
