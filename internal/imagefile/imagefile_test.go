package imagefile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

func decode(data []byte) (image.Image, error) {
	f, err := Parse(data)
	if err != nil {
		return nil, err
	}
	img, err := f.Decode()
	if err == nil && img.Bounds().Size() != image.Pt(f.Width, f.Height) {
		return nil, fmt.Errorf("decoded %v, but the header said %dx%d", img.Bounds(), f.Width, f.Height)
	}
	return img, err
}

func mustDecode(t *testing.T, data []byte) image.Image {
	t.Helper()
	img, err := decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return img
}

// tile is the side of the flat squares that JPEG keeps almost exactly.
const tile = 8

// tiles draws rows of digits as squares, each 40 levels to the digit.
func tiles(rows ...string) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, tile*len(rows[0]), tile*len(rows)))
	for i := range img.Pix {
		img.Pix[i] = 40 * (rows[i/img.Stride/tile][i%img.Stride/tile] - '0')
	}
	return img
}

func readTiles(img image.Image) string {
	var text []byte
	for y := tile / 2; y < img.Bounds().Dy(); y += tile {
		for x := tile / 2; x < img.Bounds().Dx(); x += tile {
			text = append(text, '0'+uint8((int(color.GrayModel.Convert(img.At(x, y)).(color.Gray).Y)+20)/40))
		}
		text = append(text, '/')
	}
	return string(text)
}

func encode(t testing.TB, format string, img image.Image) []byte {
	t.Helper()
	var buffer bytes.Buffer
	if err := map[string]func(io.Writer, image.Image) error{
		"png": png.Encode, "bmp": bmp.Encode,
		"jpeg": func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) },
		"tiff": func(w io.Writer, m image.Image) error { return tiff.Encode(w, m, nil) },
	}[format](&buffer, img); err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes()
}

func exif(order binary.AppendByteOrder, orientation int) []byte {
	data := []byte("MM\x00*")
	if order == binary.LittleEndian {
		data = []byte("II*\x00")
	}
	data = order.AppendUint16(order.AppendUint32(data, 8), 2)
	for _, entry := range [][2]uint16{{0x0100, 7}, {0x0112, uint16(orientation)}} {
		data = order.AppendUint32(order.AppendUint16(order.AppendUint16(data, entry[0]), 3), 1)
		data = append(order.AppendUint16(data, entry[1]), 0, 0)
	}
	return append(data, 0, 0, 0, 0)
}

// jpegWith puts EXIF data after an XMP segment, which has the same marker.
func jpegWith(file, exif []byte) []byte {
	length := binary.BigEndian.AppendUint16(nil, uint16(2+len(exifPrefix)+len(exif)))
	return slices.Concat(file[:2], []byte("\xff\xe1\x00\x06http\xff\xff\xe1"), length, []byte(exifPrefix), exif, file[2:])
}

func pngChunk(kind string, data []byte) []byte {
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(data))), []byte(kind), data)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

func TestEveryOrientationComesOutUpright(t *testing.T) {
	stored := map[int][]string{
		0: {"123", "456"}, 1: {"123", "456"}, 2: {"321", "654"}, 3: {"654", "321"}, 4: {"456", "123"},
		5: {"14", "25", "36"}, 6: {"36", "25", "14"}, 7: {"63", "52", "41"}, 8: {"41", "52", "63"}, 9: {"123", "456"},
	}
	const afterHeader = 33
	for orientation, rows := range stored {
		for _, order := range []binary.AppendByteOrder{binary.BigEndian, binary.LittleEndian} {
			asPNG := encode(t, "png", tiles(rows...))
			for format, file := range map[string][]byte{
				"jpeg": jpegWith(encode(t, "jpeg", tiles(rows...)), exif(order, orientation)),
				"png":  slices.Insert(asPNG, afterHeader, pngChunk("eXIf", exif(order, orientation))...),
			} {
				if got := readTiles(mustDecode(t, file)); got != "123/456/" {
					t.Errorf("%s, orientation %d, %v: got %s", format, orientation, order, got)
				}
			}
		}
	}
}

func TestFormatsAreKnownByContent(t *testing.T) {
	files := map[string][]byte{}
	for _, format := range []string{"png", "jpeg", "bmp", "tiff"} {
		files[format] = encode(t, format, tiles("123", "456"))
	}
	// The same picture as Pillow writes it; the turned ones have orientation 6.
	for _, name := range []string{"tiles.webp", "turned.webp", "turned.tiff", "progressive.jpg"} {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = data
	}
	for format, data := range files {
		path := filepath.Join(t.TempDir(), "named.jpg")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		f, err := Open(path)
		if err != nil {
			t.Fatalf("%s: %v", format, err)
		}
		if img, err := f.Decode(); err != nil || readTiles(img) != "123/456/" {
			t.Errorf("%s: got the wrong picture, or %v", format, err)
		}
	}
}

var netpbmCases = map[string][]uint8{
	"P5 2 1 255\n\n\x07":                                {10, 7},
	"P5\n2 1\n255\n  ":                                  {32, 32},
	"P5 2 1 255 #\x01":                                  {'#', 1},
	"P5 2 1 255\r\n\x05":                                {10, 5},
	"P5\r\n2 1\r\n255\r\n\x04\x05":                      {4, 5},
	"P5# a\n# 9 9\n2#b\r1\n\t255#c\n\x01\x02":           {1, 2},
	"P5 2 1 255\n\x01\x02\nP5 1 1 255\n\x03":            {1, 2},
	"P5 3 1 15\n\x00\x05\x0f":                           {0, 85, 255},
	"P5 3 1 65535\n\x00\xff\x80\x00\xff\xff":            {1, 128, 255},
	"P2\n# made by hand\n2 2\n1000\n0 500\n#x\n 1000 4": {0, 128, 255, 1},
	"P6 1 1 255\n\x01\x02\x03":                          {1, 2, 3, 255},
	"P3 1 1 15 15 0 5\n":                                {255, 0, 85, 255},
}

func samples(img image.Image) []uint8 {
	if grey, ok := img.(*image.Gray); ok {
		return grey.Pix
	}
	return img.(*image.NRGBA).Pix
}

func TestNetpbm(t *testing.T) {
	for file, want := range netpbmCases {
		if got := samples(mustDecode(t, []byte(file))); !bytes.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", file, got, want)
		}
	}
}

func TestAnyPGMRoundTrips(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		width, height := 1+random.IntN(5), 1+random.IntN(5)
		pixels := make([]uint8, width*height)
		for i := range pixels {
			pixels[i] = "\n\r #\t7\x00\xff"[random.IntN(8)]
		}
		file := fmt.Appendf(nil, "P5 %d %d 255%c%s", width, height, "\n\r \t"[random.IntN(4)], pixels)
		if got := samples(mustDecode(t, file)); !bytes.Equal(got, pixels) {
			t.Fatalf("%q: got %v", file, got)
		}
	}
}

func TestFromSamples(t *testing.T) {
	for channels, want := range map[int][]uint8{1: {1}, 2: {1, 1, 1, 2}, 3: {1, 2, 3, 255}, 4: {1, 2, 3, 4}} {
		if got := samples(FromSamples([]uint8{1, 2, 3, 4}[:channels], 1, 1, channels)); !bytes.Equal(got, want) {
			t.Errorf("%d channels: got %v, want %v", channels, got, want)
		}
	}
}

func pngClaiming(width, height uint32) string {
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, width), height)
	return "\x89PNG\r\n\x1a\n" + string(pngChunk("IHDR", append(header, 16, 6, 0, 0, 0)))
}

func TestBadImages(t *testing.T) {
	whole := string(encode(t, "png", tiles("123")))
	for file, want := range map[string]string{
		"":                         "not a JPEG",
		"\x00\x00\x00\x01Bud1":     "not a JPEG",
		whole[:20]:                 "header",
		whole[:len(whole)-20]:      "cannot decode",
		pngClaiming(60000, 60000):  "limit is 67 megapixels",
		pngClaiming(1, 4000000):    "16384 pixels a side",
		pngClaiming(8000, 8000):    "too many for a file of 33 bytes",
		"P5 60000000 60000000 255": "limit is",
		"P5 99999999999999999999":  "too large",
		"P5 0 4 255\n":             "empty",
		"P5 1 1 0\n\x00":           "maximum value",
		"P5 1 1 65536\n\x00\x00":   "maximum value",
		"P5 -1 1 255\n\x00":        "digit",
		"P5 1 1 #":                 "unexpected EOF",
		"P5 2 2 255\n\x00":         "unexpected EOF",
		"P2 2 1 255 7      ":       "unexpected EOF",
		"P2 1 1 15 16":             "above the header's maximum",
	} {
		if _, err := decode([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", file, err, want)
		}
	}
}

func TestBadFiles(t *testing.T) {
	dir := t.TempDir()
	huge := filepath.Join(dir, "huge.png")
	if err := os.WriteFile(huge, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(huge, maxBytes+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{huge: "limit", dir: "directory", huge + "x": "no such file"} {
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func FuzzNetpbm(f *testing.F) {
	for file := range netpbmCases {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !isNetpbm(data) {
			return
		}
		if img, err := decode(data); err == nil && img.Bounds().Dx()*img.Bounds().Dy() > len(data) {
			t.Errorf("%d bytes gave an image of %v", len(data), img.Bounds())
		}
	})
}

func FuzzOrientation(f *testing.F) {
	tag := exif(binary.LittleEndian, 6)
	f.Add(tag)
	f.Add(jpegWith([]byte("\xff\xd8\xff\xda"), exif(binary.BigEndian, 3)))
	f.Add(append([]byte(pngClaiming(1, 1)), pngChunk("eXIf", tag)...))
	f.Add(append([]byte("RIFF\x00\x00\x00\x00WEBPVP8X\x01\x00\x00\x00\x00\x00EXIF\x26\x00\x00\x00"), tag...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := orientation(data); got < asStored || got > lastOrientation {
			t.Errorf("got orientation %d", got)
		}
	})
}
