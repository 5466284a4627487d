package face_test

import (
	"context"
	"fmt"
	"image"
	"log"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
)

func ExampleExtractor() {
	// Two blank images stand in for what dataset.Read finds in a folder.
	training := &dataset.Set{Images: &dataset.Images{
		Width: 48, Height: 48, Channels: 1,
		Pixels: [][]uint8{make([]uint8, 48*48), make([]uint8, 48*48)},
	}}
	settings, err := face.Parse("hog+pixels")
	if err != nil {
		log.Fatal(err)
	}
	settings.Mirror = true
	extractor, err := face.New(context.Background(), settings, training)
	if err != nil {
		log.Fatal(err)
	}
	result, err := extractor.Describe(context.Background(), training, face.Options{Training: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(extractor.Settings(), extractor.Width(), result.Set.X[0].Rows)

	// A later image, of any size, is treated as those were.
	probe, err := extractor.DescribeImage(image.NewGray(image.Rect(0, 0, 200, 200)), nil)
	fmt.Println(len(probe.X), err)
	// Output:
	// hog+pixels at 48x48 6660 4
	// 6660 <nil>
}

func ExampleYaw() {
	eyesAndNose := []float32{40, 50, 80, 50, 70, 75}
	fmt.Printf("%.0f degrees\n", face.Yaw(eyesAndNose))
	// Output: 27 degrees
}
