package kernels

// Block is some rows of one length, of which row j is Data[j*Stride:][:Cols].
// Rows are often short, so a kernel takes many in one call.
type Block struct {
	Rows, Cols, Stride int
	Data               []float32
}

// Repeat returns a block whose rows are all x.
func Repeat(x []float32, rows int) Block { return Block{Rows: rows, Cols: len(x), Data: x} }

func (b Block) row(j int) []float32 { return b.Data[j*b.Stride:][:b.Cols] }

// sameShape panics unless the blocks have one shape, which their data holds.
func sameShape(blocks ...Block) (anyRows bool) {
	for i := range blocks {
		b := &blocks[i]
		sameLength(b.Rows, blocks[0].Rows)
		sameLength(b.Cols, blocks[0].Cols)
		if b.Rows != 0 {
			checkRow(b.Data, b.Stride, b.Rows-1, b.Cols)
		}
	}
	return blocks[0].Rows != 0
}

func checkRow(rows []float32, stride, row, width int) {
	if min(stride, row, width) < 0 || row*stride+width > len(rows) {
		panic("kernels: row out of range")
	}
}
