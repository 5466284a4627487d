// Package face turns images into rows of numbers: it decodes them, finds and
// aligns the face if asked to, and computes descriptors.
//
// [Parse] reads a description such as "hog+lbp" into [Settings]. [New] settles
// whatever those leave open from the training images and returns an [Extractor].
// The settled settings go into the model file, and [Open] later builds from them
// an extractor that treats images in exactly the same way.
//
// CNN descriptors and the detector need ONNX Runtime, which a program links by
// importing the package face/onnx.
package face

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Kind names a descriptor.
type Kind string

// The descriptors.
const (
	Pixels  Kind = "pixels"  // grey levels, normalised for brightness and contrast
	LBP     Kind = "lbp"     // histograms of local binary patterns
	HOG     Kind = "hog"     // histograms of oriented gradients
	Patches Kind = "patches" // 20x20 pixels around each landmark
	HLBP    Kind = "hlbp"    // local binary patterns around each landmark, at several scales
	ONNX    Kind = "onnx"    // the output of a frozen CNN
)

var kinds = []Kind{Pixels, LBP, HOG, Patches, HLBP, ONNX}

// Limits on settings, which may come from a file.
const (
	maxSide        = 1024
	maxLandmarks   = 512
	maxDescriptors = 16
)

// Settings says how an image becomes a row. It is stored as JSON.
type Settings struct {
	Descriptors []Descriptor `json:"descriptors"`
	// Width and Height are the working size, to which each image or aligned face
	// is scaled. New settles them if they are 0.
	Width  int `json:"width"`
	Height int `json:"height"`
	// Detector, if its path is set, is a YuNet file that finds the face to align.
	// Without one, images are taken as crops.
	Detector NetworkFile `json:"detector,omitzero"`
	// Landmarks is how many landmarks must come with each image. New settles it.
	Landmarks int `json:"landmarks,omitempty"`
	// Mirror adds each image's mirror image to training sets.
	Mirror bool `json:"mirror,omitempty"`
	// MirrorViews pairs views that are each other's mirror image, where their
	// names do not tell. One direction is enough.
	MirrorViews map[string]string `json:"mirror_views,omitempty"`
	// MirrorAverage averages every descriptor with that of the mirror image.
	MirrorAverage bool `json:"mirror_average,omitempty"`
	// MirrorLandmarks gives each supplied landmark's partner on the other side of
	// the face. New settles it if it is needed and nil.
	MirrorLandmarks []int `json:"mirror_landmarks,omitempty"`
	// YawBins, unless empty, makes each row's view the nearest of these angles,
	// in degrees; see [Yaw]. New drops the bins that the training images do not
	// fill, and all of them if those images have views already.
	YawBins []int `json:"yaw_bins,omitempty"`
}

// Descriptor is one block of a row.
type Descriptor struct {
	Kind Kind `json:"kind"`
	// CNN is used by the kind ONNX alone.
	CNN CNN `json:"cnn,omitzero"`
}

// descriptorStart finds the plus signs that join descriptors, and not those in
// a file's name.
var descriptorStart = regexp.MustCompile(`(?i)^\s*(onnx:|(pixels|lbp|hog|patches|hlbp|onnx)\s*$)`)

// Parse reads descriptors joined with plus signs, such as "hog+lbp+onnx:FILE".
// [CNN] lists the options that may follow FILE.
func Parse(features string) (Settings, error) {
	var terms []string
	for term := range strings.SplitSeq(features, "+") {
		if last := len(terms) - 1; last >= 0 && strings.Contains(terms[last], ":") &&
			!strings.HasSuffix(terms[last], ".onnx") && !descriptorStart.MatchString(term) {
			terms[last] += "+" + term
		} else {
			terms = append(terms, term)
		}
	}
	var s Settings
	for _, term := range terms {
		name, argument, hasArgument := strings.Cut(strings.TrimSpace(term), ":")
		d := Descriptor{Kind: Kind(strings.ToLower(name))}
		if d.Kind == ONNX {
			var err error
			if d.CNN, err = parseCNN(argument); err != nil {
				return Settings{}, err
			}
		} else if hasArgument {
			return Settings{}, unknownDescriptor(term)
		}
		s.Descriptors = append(s.Descriptors, d)
	}
	return s, s.check()
}

func unknownDescriptor(name string) error {
	return fmt.Errorf("unknown descriptor %q: join any of pixels, lbp, hog, patches, hlbp and onnx:FILE with +", name)
}

// ParseSize reads an image size written as WIDTHxHEIGHT, or as one side of a square.
func ParseSize(size string) (width, height int, err error) {
	w, h, both := strings.Cut(strings.ToLower(size), "x")
	if !both {
		h = w
	}
	width, errW := strconv.Atoi(strings.TrimSpace(w))
	height, errH := strconv.Atoi(strings.TrimSpace(h))
	if errW != nil || errH != nil {
		return 0, 0, fmt.Errorf("%q is not an image size such as 64x80", size)
	}
	return width, height, checkSize(width, height)
}

func checkSize(width, height int) error {
	if min(width, height) < 1 || max(width, height) > maxSide {
		return fmt.Errorf("the image size is %dx%d; each side must be 1 to %d", width, height, maxSide)
	}
	return nil
}

// String summarises the settings for people to read.
func (s Settings) String() string {
	names := make([]string, len(s.Descriptors))
	for i, d := range s.Descriptors {
		names[i] = string(d.Kind)
		if d.Kind == ONNX {
			names[i] += ":" + d.CNN.String()
		}
	}
	text := strings.Join(names, "+")
	if s.Width > 0 && s.uses(Pixels, LBP, HOG, Patches, HLBP) {
		text += fmt.Sprintf(" at %dx%d", s.Width, s.Height)
	}
	if s.detects() {
		text += ", aligned by " + s.Detector.name()
	}
	if s.MirrorAverage {
		text += ", averaged with the mirror image"
	}
	return text
}

func (s Settings) detects() bool { return s.Detector.Path != "" }

func (s Settings) uses(kinds ...Kind) bool {
	return slices.ContainsFunc(s.Descriptors, func(d Descriptor) bool { return slices.Contains(kinds, d.Kind) })
}

func (s Settings) clone() Settings {
	s.Descriptors = slices.Clone(s.Descriptors)
	for i := range s.Descriptors {
		c := &s.Descriptors[i].CNN
		c.Mean, c.Scale, c.Template = slices.Clone(c.Mean), slices.Clone(c.Scale), slices.Clone(c.Template)
	}
	s.MirrorViews = maps.Clone(s.MirrorViews)
	s.MirrorLandmarks = slices.Clone(s.MirrorLandmarks)
	s.YawBins = slices.Clone(s.YawBins)
	return s
}

// check finds the faults that need neither images nor network files to be seen.
func (s Settings) check() error {
	if len(s.Descriptors) == 0 || len(s.Descriptors) > maxDescriptors {
		return fmt.Errorf("there are %d descriptors; there must be 1 to %d", len(s.Descriptors), maxDescriptors)
	}
	for _, d := range s.Descriptors {
		if !slices.Contains(kinds, d.Kind) {
			return unknownDescriptor(string(d.Kind))
		}
		if d.Kind == ONNX {
			if err := d.CNN.check(); err != nil {
				return err
			}
		}
	}
	if s.Landmarks < 0 || s.Landmarks > maxLandmarks {
		return fmt.Errorf("there are %d landmarks; the limit is %d", s.Landmarks, maxLandmarks)
	}
	if s.Width != 0 || s.Height != 0 {
		return checkSize(s.Width, s.Height)
	}
	return nil
}

// checkSettled is check for settings that New has completed.
func (s Settings) checkSettled() error {
	if err := s.check(); err != nil {
		return err
	}
	switch {
	case s.Width == 0:
		return errors.New("the settings have no image size: give one, or settle them on training images")
	case s.uses(Patches, HLBP) && s.Landmarks == 0 && !s.detects():
		return errors.New("patches and hlbp need landmarks: supply them with the images, or use a detector")
	case len(s.YawBins) > 0 && keyPointSources[s.Landmarks] == nil && !s.detects():
		return errors.New("estimating yaw needs the eyes and nose tip: supply 3, 5 or 68 landmarks, or use a detector")
	case s.mirrorsLandmarks() && !pairsUp(s.MirrorLandmarks, s.Landmarks):
		return errors.New("cannot mirror the images: their landmarks do not pair up left to right")
	}
	return nil
}

func (s Settings) mirrorsLandmarks() bool {
	return (s.Mirror || s.MirrorAverage) && s.Landmarks > 0 && s.uses(Patches, HLBP)
}
