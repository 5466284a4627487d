package main

import (
	"bytes"
	"cmp"
	"errors"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/image/draw"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/array"
	"github.com/crossview-ml/crossview/internal/npy"
)

// In the tasks made from LFW, a photograph appears once and in one view, so a
// probe's mates are always other photographs.

// The people of these tasks have at least fewestPhotos, of which they keep mostPhotos.
const fewestPhotos, mostPhotos = 4, 8

// frequentPeople returns the first photographs of those who have enough.
func frequentPeople(set *dataset.Set) *dataset.Set {
	rowsOf := make([][]int, len(set.Classes))
	for row, class := range set.Label {
		rowsOf[class] = append(rowsOf[class], row)
	}
	var rows []int
	for _, own := range rowsOf {
		if len(own) >= fewestPhotos {
			rows = append(rows, own[:min(len(own), mostPhotos)]...)
		}
	}
	return set.Subset(rows)
}

// inTwoViews deals each person's photographs to two views in turn, and replaces
// each by what its view makes of it.
func inTwoViews(set *dataset.Set, views []string, change func(photo *image.Gray, view int) *image.Gray) *dataset.Set {
	set = frequentPeople(set)
	set.View, set.Views = make([]int, set.Len()), views
	images, bounds := set.Images, image.Rect(0, 0, set.Images.Width, set.Images.Height)
	for row, pixels := range images.Pixels {
		set.View[row] = row % 2
		changed := change(&image.Gray{Pix: pixels, Stride: bounds.Dx(), Rect: bounds}, set.View[row])
		images.Pixels[row], images.Width, images.Height = changed.Pix, changed.Rect.Dx(), changed.Rect.Dy()
	}
	return set
}

func scaled(photo image.Image, size image.Point) *image.Gray {
	result := image.NewGray(image.Rectangle{Max: size})
	draw.BiLinear.Scale(result, result.Rect, photo, photo.Bounds(), draw.Src, nil)
	return result
}

// coarsened leaves view 0 as it is, and enlarges view 1 again from 16x16.
func coarsened(photo *image.Gray, view int) *image.Gray {
	if view == 0 {
		return photo
	}
	return scaled(scaled(photo, image.Pt(16, 16)), photo.Rect.Size())
}

// halved returns the left half for view 0, and the right half for view 1.
func halved(photo *image.Gray, view int) *image.Gray {
	half := image.NewGray(image.Rect(0, 0, photo.Rect.Dx()/2, photo.Rect.Dy()))
	draw.Draw(half, half.Rect, photo, image.Pt(view*half.Rect.Dx(), 0), draw.Src)
	return half
}

func lfwResolution(folder string) (*dataset.Set, error) {
	set, err := file("lfw/grey64.npz")(folder)
	if err != nil {
		return nil, err
	}
	return inTwoViews(set, []string{"full", "coarse"}, coarsened), nil
}

func lfwHalves(folder string) (*dataset.Set, error) {
	set, err := file("lfw/grey64.npz")(folder)
	if err != nil {
		return nil, err
	}
	return inTwoViews(set, []string{"left", "right"}, halved), nil
}

// lfwYaw takes the crops that have landmarks, in three equally full bins of yaw.
func lfwYaw(folder string) (*dataset.Set, error) {
	set, err := file("lfw/grey64.npz")(folder)
	if err != nil {
		return nil, err
	}
	landmarks, err := readLandmarks(folder)
	if err != nil {
		return nil, err
	}
	yaw := func(name string) float64 { return face.Yaw(landmarks[name]) }
	var rows []int
	for row, name := range set.Name {
		if !math.IsNaN(yaw(name)) {
			rows = append(rows, row)
		}
	}
	set = frequentPeople(set.Subset(rows))
	rows = make([]int, set.Len())
	for row := range rows {
		rows[row] = row
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(yaw(set.Name[a]), yaw(set.Name[b])) })
	set.View, set.Views = make([]int, len(rows)), []string{"left", "middle", "right"}
	for place, row := range rows {
		set.View[row] = place * len(set.Views) / len(rows)
	}
	return set, nil
}

// readLandmarks returns the five landmarks of each image in dlib128.npz, by its name.
func readLandmarks(folder string) (map[string][]float32, error) {
	path := filepath.Join(folder, "lfw", "dlib128.npz")
	named, err := dataset.Read(dataset.Options{}, path)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	arrays, err := npy.OpenArchive(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	const values = 5 * 2
	found := slices.IndexFunc(arrays, func(a array.Array) bool { return a.Name == "landmarks" && a.Len() == values*len(named.Name) })
	if found < 0 {
		return nil, errors.New(path + " lacks five landmarks for each name")
	}
	points, err := arrays[found].Floats()
	if err != nil {
		return nil, err
	}
	landmarks := map[string][]float32{}
	for row, name := range named.Name {
		landmarks[name] = points[row*values:][:values]
	}
	return landmarks, nil
}
