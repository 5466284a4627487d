package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/jpeg"

	"golang.org/x/image/draw"

	"github.com/crossview-ml/crossview/match"
)

const (
	mostMistakes  = 6
	thumbnailSide = 160
)

// Mistake is a wrong decision and the samples behind it.
type Mistake struct {
	Caption  string
	Pictures []Picture
}

// Picture is a sample's image and name. The page holds only a thumbnail of it.
type Picture struct {
	// Role says what part the sample had in a mistake, such as "Probe".
	Role  string
	Name  string
	Image image.Image
}

// Misidentified returns the worst mistakes of an identification, each as the
// probe, the row it was taken for and its best mate. It calls probe and gallery
// only for the rows that it shows.
func Misidentified(outcomes match.Outcomes, probe, gallery func(row int) Picture) []Mistake {
	var mistakes []Mistake
	for _, o := range outcomes.Mistakes(mostMistakes) {
		pictures := []Picture{probe(o.Probe), gallery(o.Rival), gallery(o.Mate)}
		pictures[0].Role, pictures[1].Role, pictures[2].Role = "Probe", "Taken for", "Right match"
		caption := fmt.Sprintf("Scored %.3f against %.3f for the right match, at rank %d.", o.RivalScore, o.MateScore, o.Rank)
		mistakes = append(mistakes, Mistake{caption, pictures})
	}
	return mistakes
}

// Misverified returns the worst mistakes of a verification, each as its pair.
// It calls picture only for the rows that it shows.
func Misverified(verification *match.Verification, picture func(row int) Picture) []Mistake {
	var mistakes []Mistake
	for _, pair := range verification.Mistakes(mostMistakes) {
		kind := "False accept"
		if pair.Same {
			kind = "False reject"
		}
		caption := fmt.Sprintf("%s with a score of %.3f, on line %d of the pairs.", kind, pair.Score, pair.Line)
		mistakes = append(mistakes, Mistake{caption, []Picture{picture(pair.RowA), picture(pair.RowB)}})
	}
	return mistakes
}

// thumbnail returns a small copy of the image as a data URI, or "" if there is no image.
func thumbnail(source image.Image) (template.URL, error) {
	if source == nil || source.Bounds().Empty() {
		return "", nil
	}
	size := source.Bounds().Size()
	if side := max(size.X, size.Y); side > thumbnailSide {
		size = size.Mul(thumbnailSide).Div(side)
	}
	small := image.NewRGBA(image.Rect(0, 0, max(size.X, 1), max(size.Y, 1)))
	draw.BiLinear.Scale(small, small.Rect, source, source.Bounds(), draw.Src, nil)
	var file bytes.Buffer
	if err := jpeg.Encode(&file, small, &jpeg.Options{Quality: 88}); err != nil {
		return "", err
	}
	return template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), nil
}
