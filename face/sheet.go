package face

import (
	"image"
	"image/draw"
	"math"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
)

// Sheet draws faces for comparison, such as input, output and true frontal face.
// Each matrix has a width x height image in each row, with levels from 0 to 1.
// The images of one row lie side by side, and such groups fill the sheet in
// reading order. NaN is drawn white, so it can stand for a missing image.
func Sheet(width, height int, images ...blas.Matrix) *image.Gray {
	const gap, margin = 2, 10
	count := images[0].Rows
	group := image.Pt(len(images)*(width+gap)-gap+margin, height+margin)
	perLine := max(1, min(count, int(math.Round(math.Sqrt(1.5*float64(count*group.Y)/float64(group.X))))))
	sheet := image.NewGray(image.Rect(0, 0, margin+perLine*group.X, margin+ints.CeilDiv(count, perLine)*group.Y))
	draw.Draw(sheet, sheet.Rect, image.White, image.Point{}, draw.Src)
	for column, m := range images {
		if m.Rows != count || count > 0 && m.Cols != width*height {
			panic("face: the images of a sheet differ in number or size")
		}
		for row := range count {
			left, top := margin+row%perLine*group.X+column*(width+gap), margin+row/perLine*group.Y
			for i, level := range m.Row(row) {
				if level < 1 { // false for NaN too
					sheet.Pix[sheet.PixOffset(left+i%width, top+i/width)] = uint8(max(level, 0)*255 + 0.5)
				}
			}
		}
	}
	return sheet
}
