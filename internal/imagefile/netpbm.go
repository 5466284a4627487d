package imagefile

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
)

// netpbmHeader describes a PGM (P2, P5) or PPM (P3, P6) image.
type netpbmHeader struct {
	width, height, channels, maxValue int
	text                              bool
}

func isNetpbm(data []byte) bool {
	return len(data) > 2 && data[0] == 'P' && bytes.IndexByte([]byte("2356"), data[1]) >= 0 &&
		(isSpace(data[2]) || data[2] == '#')
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// parseNetpbmHeader also returns what follows the header's last digit.
func parseNetpbmHeader(data []byte) (h netpbmHeader, rest []byte, err error) {
	h = netpbmHeader{channels: 1, text: data[1] < '5'}
	if data[1] == '3' || data[1] == '6' {
		h.channels = 3
	}
	rest = data[2:]
	for _, field := range []*int{&h.width, &h.height, &h.maxValue} {
		if *field, rest, err = nextNumber(rest); err != nil {
			return h, nil, err
		}
	}
	if h.maxValue < 1 || h.maxValue > 65535 {
		return h, nil, fmt.Errorf("the maximum value is %d, not 1 to 65535", h.maxValue)
	}
	return h, rest, nil
}

// skipComment drops a leading comment, and leaves the line's end.
func skipComment(data []byte) []byte {
	if len(data) == 0 || data[0] != '#' {
		return data
	}
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 {
		return data[end:]
	}
	return nil
}

func nextNumber(data []byte) (n int, rest []byte, err error) {
	for data = skipComment(data); len(data) > 0 && isSpace(data[0]); {
		data = skipComment(data[1:])
	}
	if len(data) == 0 {
		return 0, nil, io.ErrUnexpectedEOF
	}
	for ; len(data) > 0 && !isSpace(data[0]) && data[0] != '#'; data = data[1:] {
		if data[0] < '0' || data[0] > '9' {
			return 0, nil, fmt.Errorf("found %q where a digit belongs", data[0])
		}
		if n = n*10 + int(data[0]-'0'); n > maxPixels {
			return 0, nil, errors.New("a number is too large")
		}
	}
	return n, data, nil
}

// raster returns the samples of a binary image, given what follows its header.
// One white-space byte ends the header, and the next is a pixel even if it looks
// like white space. The exception is a header written with CRLF line ends,
// which the exact length gives away.
func raster(rest []byte, length int) []byte {
	rest = skipComment(rest)
	if len(rest) == length+2 && bytes.HasPrefix(rest, []byte("\r\n")) {
		return rest[2:]
	}
	return rest[min(1, len(rest)):]
}

// decodeNetpbm decodes an image whose size Parse has accepted.
func decodeNetpbm(data []byte) (image.Image, error) {
	h, rest, err := parseNetpbmHeader(data)
	if err != nil {
		return nil, err
	}
	count := h.width * h.height * h.channels
	length := count // text takes at least this too
	wide := !h.text && h.maxValue > 255
	if wide {
		length *= 2
	}
	if !h.text {
		rest = raster(rest, length)
	}
	if len(rest) < length {
		return nil, io.ErrUnexpectedEOF
	}
	samples := make([]uint16, count)
	for i := range samples {
		var value int
		switch {
		case h.text:
			if value, rest, err = nextNumber(rest); err != nil {
				return nil, err
			}
		case wide:
			value = int(rest[2*i])<<8 | int(rest[2*i+1])
		default:
			value = int(rest[i])
		}
		if value > h.maxValue {
			return nil, fmt.Errorf("a sample is %d, above the header's maximum of %d", value, h.maxValue)
		}
		samples[i] = uint16(value)
	}
	return fromDeepSamples(samples, h.maxValue, h.width, h.height, h.channels)
}
