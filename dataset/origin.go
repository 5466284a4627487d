package dataset

// origin is where a row stood in its file. The fields are those of [RowError].
type origin struct {
	file, view string
	row, line  int
}

// Blame returns an error about row i that gives its place in the file, or nil if
// that was not kept. It is kept under Options.Reject or a Shard, where a row's
// place in the set no longer tells it, and it follows the row into a Subset.
func (s *Set) Blame(i int, reason string) *RowError {
	origins := s.knownOrigins()
	if origins == nil {
		return nil
	}
	o := origins[i]
	return &RowError{File: o.file, View: o.view, Row: o.row, Line: o.line, Reason: reason}
}

// knownOrigins returns nil once the set's owner has added or removed rows by hand.
func (s *Set) knownOrigins() []origin {
	if len(s.origins) != s.Len() {
		return nil
	}
	return s.origins
}

// originsOf numbers the rows of a file that was read whole.
func (f *file) originsOf(s *Set) []origin {
	origins := make([]origin, s.Len())
	for i := range origins {
		origins[i] = origin{file: f.title(), row: i + 1}
		if len(s.X) > 1 {
			matrix, row := s.locate(i)
			origins[i].view, origins[i].row = s.Views[matrix], row+1
		}
	}
	return origins
}
