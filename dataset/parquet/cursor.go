package parquet

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/crossview-ml/crossview/internal/array"
	"github.com/crossview-ml/crossview/internal/memory"
	"github.com/crossview-ml/crossview/internal/table"
)

// cursor walks one column, row by row, through its pages and row groups.
type cursor struct {
	file   *parquet.File
	leaf   parquet.LeafColumn
	number func(parquet.Value) float64 // nil if the column is not of numbers

	group  int // the next row group
	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	buffer []parquet.Value
	unread []parquet.Value
}

func newCursor(file *parquet.File, leaf parquet.LeafColumn, isHalf bool) *cursor {
	return &cursor{file: file, leaf: leaf, number: numberDecoder(leaf.Node.Type(), isHalf)}
}

func logicalType(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

// halfColumns reports which columns are float16, a type that parquet-go's schema drops.
func halfColumns(file *parquet.File) (isHalf []bool) {
	for _, element := range file.Metadata().Schema {
		if _, half := element.LogicalType.Value.(*format.Float16Type); element.Type.Valid {
			isHalf = append(isHalf, half)
		}
	}
	return isHalf
}

func numberDecoder(t parquet.Type, isHalf bool) func(parquet.Value) float64 {
	if isHalf {
		return func(v parquet.Value) float64 { return float64(array.Half(binary.LittleEndian.Uint16(v.ByteArray()))) }
	}
	switch logical := logicalType(t).(type) {
	case *format.DecimalType:
		return func(v parquet.Value) float64 { return unscaled(v) / math.Pow10(int(logical.Scale)) }
	case *format.IntType:
		if !logical.IsSigned {
			return func(v parquet.Value) float64 { return float64(unsigned(v)) }
		}
	case nil:
	default: // a date, a string or the like
		return nil
	}
	switch t.Kind() {
	case parquet.Float:
		return func(v parquet.Value) float64 { return float64(v.Float()) }
	case parquet.Double:
		return parquet.Value.Double
	case parquet.Boolean, parquet.Int32, parquet.Int64:
		return unscaled
	}
	return nil
}

func unsigned(v parquet.Value) uint64 {
	if v.Kind() == parquet.Int32 {
		return uint64(v.Uint32())
	}
	return v.Uint64()
}

// unscaled returns an integer, which a long decimal holds as big-endian bytes.
func unscaled(v parquet.Value) float64 {
	switch v.Kind() {
	case parquet.Boolean, parquet.Int32:
		return float64(v.Int32())
	case parquet.Int64:
		return float64(v.Int64())
	}
	digits := v.ByteArray()
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	value, _ := n.Float64()
	return value
}

// text returns a value as a label, view or name. Integers stay exact.
func (c *cursor) text(v parquet.Value) string {
	_, isDecimal := logicalType(c.leaf.Node.Type()).(*format.DecimalType)
	switch {
	case v.IsNull():
		return ""
	case c.number == nil:
		return v.String()
	case v.Kind() == parquet.Float:
		return array.FormatFloat(c.number(v), 32)
	case v.Kind() != parquet.Int64 || isDecimal:
		return array.FormatFloat(c.number(v), 64)
	case c.number(v) < 0:
		return strconv.FormatInt(v.Int64(), 10)
	}
	return strconv.FormatUint(v.Uint64(), 10)
}

// numbers converts a row's values, or says why it cannot.
func (c *cursor) numbers(dst []float32, values []parquet.Value) (reason string) {
	switch {
	case c.number == nil:
		return "it holds text where numbers are needed"
	case len(values) == 1 && values[0].IsNull():
		return "the cell is empty"
	case len(values) != len(dst):
		return table.CheckLength(len(values), len(dst))
	}
	for i := range values {
		if values[i].IsNull() {
			return fmt.Sprintf("value %d is null", i+1)
		}
		if values[i].Kind() == parquet.Float { // the usual case, several times as fast
			dst[i] = values[i].Float()
		} else {
			dst[i] = float32(c.number(values[i]))
		}
	}
	return ""
}

// next returns the next row's values, at least one, which last until the next call.
func (c *cursor) next() ([]parquet.Value, error) {
	for end := 1; ; {
		// A list ends where the next begins, and may cross pages on the way.
		for end < len(c.unread) && c.unread[end].RepetitionLevel() > 0 {
			end++
		}
		if end > len(c.unread) || end == len(c.unread) && c.leaf.MaxRepetitionLevel > 0 {
			if end > table.MaxWidth {
				return nil, fmt.Errorf("a list is past the limit of %d values", table.MaxWidth)
			}
			if err := c.readMore(); err == nil {
				continue
			} else if !errors.Is(err, errEnd) || len(c.unread) == 0 {
				return nil, damaged(err)
			}
		}
		row := c.unread[:end]
		c.unread = c.unread[end:]
		return row, nil
	}
}

var errEnd = errors.New("a column has fewer rows than the file claims")

// readMore appends to the unread values.
func (c *cursor) readMore() (err error) {
	room := 128
	if c.leaf.MaxRepetitionLevel > 0 {
		room = max(4096, len(c.unread))
	}
	for i := 0; c.leaf.Node.Type().Kind() >= parquet.ByteArray && i < len(c.unread); i++ {
		c.unread[i] = c.unread[i].Clone() // its bytes lie in a page that may be released
	}
	c.buffer = slices.Grow(append(c.buffer[:0], c.unread...), room)
	c.unread = c.buffer
	for held := len(c.unread); len(c.unread) == held; {
		if c.reader == nil {
			if err := c.nextPage(); err != nil {
				return err
			}
		}
		n, err := c.reader.ReadValues(c.buffer[held : held+room])
		if c.unread = c.buffer[:held+n]; errors.Is(err, io.EOF) || n == 0 && err == nil {
			c.reader = nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) nextPage() (err error) {
	for {
		if c.pages == nil {
			if c.group == len(c.file.RowGroups()) {
				return errEnd
			}
			if err := checkPages(c.file, &c.file.Metadata().RowGroups[c.group].Columns[c.leaf.ColumnIndex].MetaData); err != nil {
				return err
			}
			c.pages = c.file.RowGroups()[c.group].ColumnChunks()[c.leaf.ColumnIndex].Pages()
			c.group++
		}
		parquet.Release(c.page)
		if c.page, err = c.pages.ReadPage(); err == nil {
			c.reader = c.page.Values()
			return nil
		} else if !errors.Is(err, io.EOF) {
			return err
		}
		c.closePages()
	}
}

func (c *cursor) closePages() {
	if c.pages != nil {
		parquet.Release(c.page)
		_ = c.pages.Close() // only returns buffers
		c.pages, c.page = nil, nil
	}
}

// checkPages walks the page headers of a column in a row group, because parquet-go
// allocates whatever they claim.
func checkPages(file *parquet.File, chunk *format.ColumnMetaData) error {
	at := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
	end := at + chunk.TotalCompressedSize
	if at < 0 || end < at || end > file.Size() {
		return array.ErrTruncated
	}
	buffered := bufio.NewReaderSize(nil, 256)
	for at < end {
		rest := io.NewSectionReader(file, at, end-at)
		buffered.Reset(rest)
		var header format.PageHeader
		r := new(thrift.CompactProtocol).NewReader(buffered)
		if err := thrift.NewDecoder(r).Decode(&header); err != nil {
			return err
		}
		read, _ := rest.Seek(0, io.SeekCurrent)
		if at += read - int64(buffered.Buffered()) + int64(header.CompressedPageSize); header.CompressedPageSize < 0 || at > end {
			return array.ErrTruncated
		}
		values := max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues, header.DictionaryPageHeader.V.NumValues)
		const bytesPerValue = 8
		size := max(0, int64(header.UncompressedPageSize), bytesPerValue*int64(values))
		if err := cmp.Or(array.CheckExpansion(uint64(header.CompressedPageSize), uint64(size)), memory.Check(size, "a page")); err != nil {
			return err
		}
	}
	return nil
}
