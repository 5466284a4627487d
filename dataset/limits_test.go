package dataset

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/internal/npy"
	"github.com/crossview-ml/crossview/internal/table"
)

func TestFalseClaimsAreRefusedWithoutAllocating(t *testing.T) {
	huge := npy.Header(float32Type, 1e6, 1e3)
	archive := func(claimed uint64) []byte {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		entry, err := w.CreateRaw(&zip.FileHeader{Name: "x.npy", CompressedSize64: uint64(len(huge)), UncompressedSize64: claimed})
		must(t, err)
		_, _ = entry.Write(huge)
		must(t, w.Close())
		return out.Bytes()
	}
	sparse, err := os.ReadFile("testdata/sparse.mat")
	must(t, err)
	const header, firstDimension = 128, 160
	matlab := func(claimed uint32, padding int) []byte {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		must(t, binary.Write(w, binary.LittleEndian, []uint32{14, claimed}))
		must(t, w.Close())
		packed.Write(make([]byte, padding))
		file, _ := binary.Append(bytes.Clone(sparse[:header]), binary.LittleEndian, []uint32{15, uint32(packed.Len())})
		return append(file, packed.Bytes()...)
	}
	binary.LittleEndian.PutUint32(sparse[firstDimension:], 1e9)
	for _, c := range []struct {
		data []byte
		want string
	}{
		{huge, "!truncated"},
		{npy.Header(float32Type, 1<<40, 1<<40), "!past the limit"},
		{npy.Header(float32Type, 1e12, 0), "!empty"},
		{archive(uint64(len(huge))), "!truncated"},
		{archive(5e9), "!would expand to 5 GB"},
		{matlab(4e9, 0), "!truncated"},
		{matlab(1e9, 1e6), "!would expand to 1 GB"},
		{sparse, "!too sparse"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		expect(t, outcome(readBytes(Options{Samples: "rows"}, c.data)), c.want)
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 16<<20 {
			t.Errorf("%s: allocated %d bytes", c.want, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestTextPastTheLimits(t *testing.T) {
	wide := strings.Repeat("1,", table.MaxWidth+2000)
	expect(t, outcome(readBytes(Options{}, []byte(wide))), "!past the limit")
	expect(t, outcome(readBytes(Options{}, []byte("["+wide+"1]"))), "!past the limit")
	expect(t, outcome(readBytes(Options{}, bytes.Repeat([]byte("1"), table.MaxLine+1<<20))), "!line 1 is past the limit")
}

func TestChangedByteFailsTheChecksum(t *testing.T) {
	inFolder(t)
	must(t, Write(WriteOptions{}, "a.npz", randomSet(t, 100, 4)))
	data, _ := os.ReadFile("a.npz")
	data[500] ^= 1
	expect(t, outcome(readBytes(Options{}, data)), "!checksum")
}
