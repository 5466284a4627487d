package dataset

import (
	"fmt"
	"io"
	"strconv"

	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/table"
)

// Rejects is a CSV file of the rows that were left out, with the place, reason
// and original text of each. Its Add method fits Options.Reject.
type Rejects struct {
	file *atomicfile.File
	// Count is the number of rows so far.
	Count int
}

// CreateRejects starts a file of rejects. Defer Discard, and call Commit on success.
func CreateRejects(path string) (*Rejects, error) {
	file, err := atomicfile.Create(path)
	if err != nil {
		return nil, err
	}
	_, _ = io.WriteString(file, "file,row,line,column,reason,text\n") // the file keeps an error for Commit
	return &Rejects{file: file}, nil
}

// Add records a row.
func (r *Rejects) Add(bad *RowError) error {
	reason := bad.Reason
	if bad.View != "" { // the row counts within it
		reason = fmt.Sprintf("view %q: %s", bad.View, reason)
	}
	var line []byte
	for _, cell := range []string{bad.File, strconv.Itoa(bad.Row), strconv.Itoa(bad.Line), bad.Column, reason, bad.Text} {
		line = append(table.AppendCell(line, cell), ',')
	}
	line[len(line)-1] = '\n'
	r.Count++
	_, err := r.file.Write(line)
	return err
}

// Commit puts the file in place.
func (r *Rejects) Commit() error { return r.file.Commit() }

// Discard drops the file. After Commit it does nothing.
func (r *Rejects) Discard() { r.file.Discard() }
