//go:build !purego

package asm

// Block describes the operands of a kernel that runs over rows.
type Block struct {
	// Z is a vector: it does not move from row to row.
	Dst, X, Y, Z *float32
	// These lead to each operand's next row.
	DstBytes, XBytes, YBytes int
	// PanelBytes leads to the next panel of a packed Dst.
	PanelBytes int
	// Rows is above 0. For a kernel that sums across rows, Cols is above 0 too,
	// and at most StripVectors vectors.
	Rows, Cols int
}

// StripVectors is the number of sums that a kernel keeps in registers.
// AddPairGradients, which keeps a row there too, has room for half as many.
const StripVectors = 12

// Pairs is a Block whose row i is linked to the rows of Y that
// Others[Starts[i]:Starts[i+1]] lists.
type Pairs struct {
	Block
	Starts *int
	// Others is read up to LookAhead places past the last link.
	Others *int32
}

// LookAhead is how many links early a row is prefetched.
const LookAhead = 12

// DotRowsAVX2 implements kernels.DotRows.
//
//go:noescape
func DotRowsAVX2(b *Block)

// DotRowsAVX512 implements kernels.DotRows.
//
//go:noescape
func DotRowsAVX512(b *Block)

// RowDistancesAVX2 implements kernels.RowDistances.
//
//go:noescape
func RowDistancesAVX2(b *Block)

// RowDistancesAVX512 implements kernels.RowDistances.
//
//go:noescape
func RowDistancesAVX512(b *Block)

// AddRowsAVX2 implements kernels.AddRows.
//
//go:noescape
func AddRowsAVX2(b *Block)

// AddRowsAVX512 implements kernels.AddRows.
//
//go:noescape
func AddRowsAVX512(b *Block)

// AddSquaresAVX2 implements kernels.AddSquares.
//
//go:noescape
func AddSquaresAVX2(b *Block)

// AddSquaresAVX512 implements kernels.AddSquares.
//
//go:noescape
func AddSquaresAVX512(b *Block)

// TanhResidualBackwardAVX2 implements kernels.TanhResidualBackward.
//
//go:noescape
func TanhResidualBackwardAVX2(b *Block)

// TanhResidualBackwardAVX512 implements kernels.TanhResidualBackward.
//
//go:noescape
func TanhResidualBackwardAVX512(b *Block)

// PairDistancesAVX2 implements kernels.PairDistances.
//
//go:noescape
func PairDistancesAVX2(p *Pairs)

// PairDistancesAVX512 implements kernels.PairDistances.
//
//go:noescape
func PairDistancesAVX512(p *Pairs)

// AddPairGradientsAVX2 implements kernels.AddPairGradients.
//
//go:noescape
func AddPairGradientsAVX2(p *Pairs)

// AddPairGradientsAVX512 implements kernels.AddPairGradients.
//
//go:noescape
func AddPairGradientsAVX512(p *Pairs)

// PairGradientsAVX2 implements kernels.PairGradients.
//
//go:noescape
func PairGradientsAVX2(p *Pairs)

// PairGradientsAVX512 implements kernels.PairGradients.
//
//go:noescape
func PairGradientsAVX512(p *Pairs)

// PackAVX2 implements kernels.Pack.
//
//go:noescape
func PackAVX2(b *Block)

// PackAVX512 implements kernels.Pack.
//
//go:noescape
func PackAVX512(b *Block)

// PackQuantizedAVX2 implements kernels.PackQuantized.
//
//go:noescape
func PackQuantizedAVX2(b *Block)

// PackQuantizedAVX512 implements kernels.PackQuantized.
//
//go:noescape
func PackQuantizedAVX512(b *Block)

// QuantizeAVX2 implements kernels.Quantize.
//
//go:noescape
func QuantizeAVX2(b *Block)

// QuantizeAVX512 implements kernels.Quantize.
//
//go:noescape
func QuantizeAVX512(b *Block)
