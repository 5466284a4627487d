package face

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func assertError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func onnxFile(path string) Descriptor {
	return Descriptor{Kind: ONNX, CNN: CNN{NetworkFile: NetworkFile{Path: path}}}
}

var parseCases = map[string][]Descriptor{
	"HOG + lbp":                  {{Kind: HOG}, {Kind: LBP}},
	"onnx:a.onnx+pixels":         {onnxFile("a.onnx"), {Kind: Pixels}},
	"onnx:c++/a,b.onnx+onnx:b+c": {onnxFile("c++/a,b.onnx"), onnxFile("b+c")},
	"onnx:n,preset=RAW,size=96x112,order=BGR,mean=1,2,3,scale=1/4,output=fc7,template=0/1/2/3/4/5/6/7/8/9e+0+hlbp": {
		{Kind: ONNX, CNN: CNN{
			NetworkFile: NetworkFile{Path: "n"}, Preset: "raw", Width: 96, Height: 112, Order: "bgr", Output: "fc7",
			Mean: []float32{1, 2, 3}, Scale: []float32{0.25}, Template: []float32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9},
		}},
		{Kind: HLBP},
	},
}

func TestParse(t *testing.T) {
	for features, want := range parseCases {
		if s, err := Parse(features); err != nil || !reflect.DeepEqual(s.Descriptors, want) {
			t.Errorf("%q: got %#v, %v", features, s.Descriptors, err)
		}
	}
	for features, want := range map[string]string{
		"":                                 `unknown descriptor ""`,
		"hog+sift":                         `unknown descriptor "sift"`,
		"onnx:a.onnx+sift":                 `unknown descriptor "sift"`,
		"hog,lbp":                          "with +",
		"hog:8":                            "unknown descriptor",
		"onnx":                             "needs a file",
		"onnx:a,colour=red":                "the options are",
		"onnx:a,preset=facenet":            "unknown onnx preset",
		"onnx:a,order=grb":                 "not rgb or bgr",
		"onnx:a,size=wide":                 "not an image size",
		"onnx:a,size=5000":                 "1 to 1024",
		"onnx:a,mean=x":                    "not a number",
		"onnx:a,mean=1/2":                  "one finite number, or three",
		"onnx:a,scale=1/0":                 "one finite number, or three",
		"onnx:a,template=1/2":              "ten finite numbers",
		strings.Repeat("hog+", 16) + "hog": "1 to 16",
	} {
		_, err := Parse(features)
		assertError(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	for features := range parseCases {
		f.Add(features)
	}
	f.Fuzz(func(t *testing.T, features string) {
		s, err := Parse(features)
		if err != nil {
			return
		}
		var loaded Settings
		stored, err := json.Marshal(s)
		if err != nil || json.Unmarshal(stored, &loaded) != nil || loaded.check() != nil {
			t.Errorf("%q does not survive being stored: %v", features, err)
		}
	})
}

func TestCNNSettles(t *testing.T) {
	for _, c := range []struct {
		options string
		side    int
		want    string
	}{
		{"", 150, "dlib 150x150 rgb [0] [1] [47.7 47.1]"},
		{"", 224, "vggface 224x224 bgr [129.2 104.8 93.59] [1] [77.09 103.9]"},
		{",order=bgr", 112, "arcface 112x112 bgr [127.5] [0.007843] [38.29 51.7]"},
		{",preset=arcface", 0, "arcface 112x112 rgb [127.5] [0.007843] [38.29 51.7]"},
		{",scale=0.5", 112, "raw 112x112 rgb [0] [0.5] [38.29 51.7]"},
		{",preset=raw,size=96x112", 0, "raw 96x112 rgb [0] [1] [32.75 52.24]"},
		{"", 160, "cannot tell how the network wants its input scaled"},
		{",preset=raw", 0, "takes any size"},
		{",size=100", 112, "the network takes 112x112"},
	} {
		cnn, err := parseCNN("net.onnx" + c.options)
		if err != nil {
			t.Fatal(err)
		}
		if err := cnn.settle(c.side, c.side); err != nil {
			assertError(t, err, c.want)
			continue
		}
		got := fmt.Sprintf("%s %dx%d %s %.4g %.4g %.4g", cnn.Preset, cnn.Width, cnn.Height, cnn.Order, cnn.Mean, cnn.Scale, cnn.Template[:2])
		if got != c.want {
			t.Errorf("%q at %d: got %s, want %s", c.options, c.side, got, c.want)
		}
	}
}

func TestOpenRefusesUnusableSettings(t *testing.T) {
	for stored, want := range map[string]string{
		`{}`:                               "0 descriptors",
		`{"descriptors":[{"kind":"hog"}]}`: "no image size",
		`{"descriptors":[{"kind":"hog"}],"width":-1,"height":9}`:                                                      "1 to 1024",
		`{"descriptors":[{"kind":"hlbp"}],"width":9,"height":9}`:                                                      "need landmarks",
		`{"descriptors":[{"kind":"hlbp"}],"width":9,"height":9,"landmarks":99999}`:                                    "the limit is",
		`{"descriptors":[{"kind":"hog"}],"width":9,"height":9,"yaw_bins":[0]}`:                                        "estimating yaw",
		`{"descriptors":[{"kind":"hlbp"}],"width":9,"height":9,"landmarks":2,"mirror":true,"mirror_landmarks":[0,7]}`: "do not pair up",
		`{"descriptors":[{"kind":"hog"}],"width":9,"height":9,"detector":{"path":"."}}`:                               "not a regular file",
	} {
		var s Settings
		if err := json.Unmarshal([]byte(stored), &s); err != nil {
			t.Fatal(err)
		}
		_, err := Open(s)
		assertError(t, err, want)
	}
}

func TestMirrorView(t *testing.T) {
	views := []string{"-30", "30", "+45", "-45", "yaw-15", "yaw15", "cam-1", "cam-2", "2", "3"}
	for name, want := range map[string]string{
		"left": "right", "half_Right_30": "half_Left_30", "turnLeft": "turnRight", "LEFT": "RIGHT",
		"bright": "bright", "upright": "upright", "sketch": "sketch", "0": "0", "+0": "+0", "2": "2", "cam-1": "cam-1",
		"-30": "30", "30": "-30", "+45": "-45", "-45": "+45", "yaw-15": "yaw15", "yaw15": "yaw-15", "+22.5deg": "-22.5deg",
	} {
		if got := mirrorView(name, views); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}
