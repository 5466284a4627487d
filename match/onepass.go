package match

import (
	"context"
	"slices"
	"sync"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/pool"
)

// A set is matched against itself in one pass by cutting it into blocks of whole
// people. A block against itself gives every mate of its rows. The scores of two
// blocks are then rivals to the rows of both, and pairs for the curve.

// blockRows is whole tiles on every tier. A block has more only if one person does.
const blockRows = 480

// suitsOnePass reports whether the set is large, and has no people so large that
// their blocks, or the scores of all mates at once, would take much memory.
func suitsOnePass(people [][]int, rows int) bool {
	const mostRows, mostMates = 1024, 16 << 20
	largest, mates := 0, 0
	for _, own := range people {
		largest, mates = max(largest, len(own)), mates+len(own)*len(own)
	}
	return needsBins(rows, rows, true) && largest <= mostRows && mates <= mostMates
}

// block is a run of the sorted set, with its rows in order of gallery.
type block struct {
	packed
	first   int
	lineups []lineup // for each gallery
	mutex   sync.Mutex
	// rankings has one for each row and gallery.
	rankings [][]ranking
}

type onePass struct {
	*SelfMatch
	sorted  Set
	blocks  []*block
	scorers []scorer
	flipped []blas.Scratch
	marks   []marks
	tallies []tally
}

func (m *SelfMatch) inOnePass(ctx context.Context, people [][]int) error {
	workers := pool.Threads()
	p := &onePass{
		SelfMatch: m, scorers: make([]scorer, workers), flipped: make([]blas.Scratch, workers),
		marks: newMarks(workers, blockRows), tallies: newTallies(workers, true),
	}
	var order []int
	for len(people) > 0 {
		count, rows := 1, len(people[0])
		for ; count < len(people) && rows+len(people[count]) <= blockRows; count++ {
			rows += len(people[count])
		}
		order, people = p.addBlock(order, people[:count]), people[count:]
	}
	p.sorted = m.set.Select(order)
	x, n := newOperand(p.sorted.X), len(p.blocks)
	pool.RunWorkers(workers, n, func(worker, i int) {
		if b := p.blocks[i]; ctx.Err() == nil {
			b.set(x.part(b.first, b.first+len(b.rankings)))
			p.matchWithin(worker, b)
		}
	})
	// Going round by round, as a league does, keeps workers from each other's blocks.
	pool.RunWorkers(workers, n*(n-1)/2, func(worker, task int) {
		if ctx.Err() == nil {
			p.matchBetween(worker, p.blocks[task%n], p.blocks[(task+task/n+1)%n])
		}
	})
	if ctx.Err() == nil {
		p.finish()
	}
	return ctx.Err()
}

// addBlock makes a block of the people, and appends its rows to order.
func (p *onePass) addBlock(order []int, people [][]int) []int {
	b := &block{first: len(order), lineups: make([]lineup, len(p.Against))}
	for person, rows := range people {
		for _, row := range rows {
			l := &b.lineups[0]
			if p.byView {
				l = &b.lineups[p.set.View[row]]
			}
			l.rows, l.person = append(l.rows, row), append(l.person, person)
			b.rankings = append(b.rankings, make([]ranking, len(b.lineups)))
		}
	}
	for _, l := range b.lineups {
		order = append(order, l.rows...)
	}
	p.blocks = append(p.blocks, b)
	return order
}

func (p *onePass) matchWithin(worker int, b *block) {
	scores, i := p.scorers[worker].score(b.operand, &b.packed), 0
	for _, probes := range b.lineups {
		for at, probe := range probes.rows {
			row := scores.Row(i)
			p.tallies[worker].addPairs(&p.sorted, b.first+i, &p.sorted, b.first+i+1, row[i+1:], p.byView)
			for g, l := range b.lineups {
				start, _ := slices.BinarySearch(l.person, probes.person[at])
				end, _ := slices.BinarySearch(l.person, probes.person[at]+1)
				isProbe := func(place int) bool { return sameSample(&p.set, probe, &p.set, l.rows[place]) }
				b.rankings[i][g].start(probe, p.set.viewOf(probe), lists.Span(start, end), isProbe, l, row)
				row = row[len(l.rows):]
			}
			i++
		}
	}
	b.meet(b, scores, &p.marks[worker])
}

func (p *onePass) matchBetween(worker int, a, b *block) {
	scores := p.scorers[worker].score(a.operand, &b.packed)
	for i := range scores.Rows {
		p.tallies[worker].addPairs(&p.sorted, a.first+i, &p.sorted, b.first, scores.Row(i), p.byView)
	}
	a.meet(b, scores, &p.marks[worker])
	flipped := p.flipped[worker].Matrix(scores.Cols, scores.Rows)
	flipped.CopyTransposed(scores)
	b.meet(a, flipped, &p.marks[worker])
}

// meet gives each row of b its row of scores against the rivals.
func (b *block) meet(rivals *block, scores blas.Matrix, m *marks) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for i, rankings := range b.rankings {
		row := scores.Row(i)
		for g, l := range rivals.lineups {
			rankings[g].meet(l, row[:len(l.rows)], m)
			row = row[len(l.rows):]
		}
	}
}

func (p *onePass) finish() {
	for g := range p.Against {
		if !slices.ContainsFunc(p.blocks, func(b *block) bool { return b.lineups[g].rows != nil }) {
			continue
		}
		p.Against[g] = make(Outcomes, p.set.X.Rows)
		for _, b := range p.blocks {
			for _, rankings := range b.rankings {
				p.Against[g][rankings[g].Probe] = rankings[g].finish()
			}
		}
	}
	p.curve = mergeTallies(p.tallies)
}
