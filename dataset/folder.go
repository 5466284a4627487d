package dataset

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func isImage(path string) bool {
	return slices.Contains([]string{"jpg", "jpeg", "jpe", "jfif", "png", "pgm", "ppm", "pnm", "bmp", "tif", "tiff", "webp"}, extensionOf(path))
}

// isOtherImage reports whether path is an image of a kind that cannot be decoded.
func isOtherImage(path string) bool {
	return slices.Contains([]string{"heic", "heif", "avif", "gif", "jxl", "jp2", "dng", "cr2", "nef"}, extensionOf(path))
}

// readFolder lists the images below a folder. Each is named by its path from
// there, and labelled by the first folder in that path.
func (f *file) readFolder() (*Set, error) {
	files, err := listFiles(f.path, "", nil)
	if err != nil {
		return nil, err
	}
	if skipped := filter(files, isOtherImage); skipped != nil {
		f.note("left out %d images of a kind that cannot be read; convert them to JPEG or PNG: %s", len(skipped), listed(skipped))
	}
	files = filter(files, isImage)
	if files == nil {
		return nil, errors.New("the folder has no images; to read tables or arrays, name their files")
	}
	nested := filter(files, func(file string) bool { return strings.Contains(file, "/") })
	if loose := filter(files, func(file string) bool { return !strings.Contains(file, "/") }); nested != nil && loose != nil {
		f.note("left out %d images that are in no person's folder: %s", len(loose), listed(loose))
		files = nested
	}
	if f.Label != "" || f.Name != "" || f.View != "" && f.View != "subfolder" {
		return nil, errors.New("a folder has no columns to choose, except --view-column subfolder")
	}
	s := &Set{Images: &Images{}}
	var t tags
	for _, file := range files {
		s.Images.Paths, t[name] = append(s.Images.Paths, filepath.Join(f.path, file)), append(t[name], tidy(file))
		parts := strings.Split(file, "/")
		if nested != nil {
			t[label] = append(t[label], tidy(parts[0]))
		}
		if f.View == "" {
			continue
		} else if len(parts) < 3 {
			return nil, fmt.Errorf("%s is not in a folder for its view, as in PERSON/VIEW/IMAGE", file)
		}
		t[view] = append(t[view], tidy(parts[1]))
	}
	s.setTags(t)
	return s, nil
}

// listFiles returns the visible files below root/folder in natural order. It
// follows links, except one that leads back to a folder above.
func listFiles(root, folder string, above []os.FileInfo) (files []string, err error) {
	info, err := os.Stat(filepath.Join(root, folder))
	if err != nil || slices.ContainsFunc(above, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Join(root, folder))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return compareNaturally(a.Name(), b.Name()) })
	for _, entry := range entries {
		// Besides dot files, macOS and Synology leave folders of thumbnails and metadata.
		if n := entry.Name(); n[0] == '.' || n == "__MACOSX" || n == "@eaDir" {
			continue
		}
		file, isFolder := path.Join(folder, entry.Name()), entry.IsDir()
		if entry.Type()&os.ModeSymlink != 0 {
			target, err := os.Stat(filepath.Join(root, file))
			isFolder = err == nil && target.IsDir()
		}
		if !isFolder {
			files = append(files, file)
			continue
		}
		below, err := listFiles(root, file, append(above, info))
		if err != nil {
			return nil, err
		}
		files = append(files, below...)
	}
	return files, nil
}
