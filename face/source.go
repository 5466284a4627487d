package face

import (
	"errors"
	"fmt"
	"image"
	"sync"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/imagefile"
)

// ReadImage decodes a JPEG, PNG, PGM, PPM, BMP, TIFF or WebP file by its content,
// and turns it upright. It refuses more than 67 megapixels from the header alone.
func ReadImage(path string) (img image.Image, err error) {
	file, err := imagefile.Open(path)
	if err == nil {
		img, err = file.Decode()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return img, nil
}

// source gives access to the images of a set.
type source struct {
	*dataset.Set
	count int
}

func newSource(set *dataset.Set) (source, error) {
	if set == nil || set.Images == nil {
		return source{}, errors.New("the data has no images to describe")
	}
	images := set.Images
	s := source{set, max(len(images.Paths), len(images.Pixels))}
	switch {
	case s.count == 0:
		return s, errors.New("the data has no images to describe")
	case images.Paths == nil && (min(images.Width, images.Height, images.Channels) < 1 || images.Channels > 4):
		return s, fmt.Errorf("the images are %d high and %d wide with %d channels; they need 1 to 4 channels, which come last",
			images.Height, images.Width, images.Channels)
	case images.Landmarks != nil && len(images.Landmarks) != s.count:
		return s, fmt.Errorf("there are %d images, but landmarks for %d", s.count, len(images.Landmarks))
	}
	return s, nil
}

// name says which image a message is about.
func (s source) name(row int) string {
	switch {
	case s.Images.Paths != nil:
		return s.Images.Paths[row]
	case s.Name != nil:
		return s.Name[row]
	}
	return fmt.Sprintf("image %d", row+1)
}

// size returns an image's upright size without decoding it.
func (s source) size(row int) (image.Point, error) {
	if s.Images.Paths == nil {
		return image.Pt(s.Images.Width, s.Images.Height), nil
	}
	file, err := imagefile.Open(s.Images.Paths[row])
	if err != nil {
		return image.Point{}, fmt.Errorf("%s: %w", s.name(row), err)
	}
	return image.Pt(file.Width, file.Height), nil
}

// Images above hugeImage pixels are decoded one at a time, so that memory does
// not grow by hundreds of megabytes with each core.
const hugeImage = 16 << 20

var hugeImageTurn sync.Mutex

// cropRow decodes an image, and keeps only its crops.
func (e *Extractor) cropRow(s source, row int) (*crops, error) {
	images := s.Images
	var landmarks []float32
	if images.Landmarks != nil {
		landmarks = images.Landmarks[row]
	}
	if images.Paths == nil {
		if got, want := len(images.Pixels[row]), images.Width*images.Height*images.Channels; got != want {
			return nil, fmt.Errorf("the image has %d values, not %d", got, want)
		}
		return e.crop(imagefile.FromSamples(images.Pixels[row], images.Width, images.Height, images.Channels), landmarks)
	}
	file, err := imagefile.Open(images.Paths[row])
	if err != nil {
		return nil, err
	}
	if file.Width*file.Height > hugeImage {
		hugeImageTurn.Lock()
		defer hugeImageTurn.Unlock()
	}
	img, err := file.Decode()
	if err != nil {
		return nil, err
	}
	return e.crop(img, landmarks)
}
