//go:build go1.22

package search

import (
	"math/bits"
	"slices"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
)

// An entry is an input that is worth changing.
type entry struct {
	Input
	holds    int    // the features for which no smaller input is known
	hints    []hint // nil until needed
	original *run   // nil until needed
	given    bool   // it came with the job, or has been reported
}

// A corpus keeps, for each feature of a run, the smallest input that has it.
type corpus struct {
	entries []*entry
	best    []holder                // by feature
	calls   map[int][][]value.Value // arguments that got somewhere, by operation
	rated   bool                    // best covers the entries that came with the job
}

type holder struct {
	*entry
	cost int
}

// A feature is the number of a block, comparison or site, times slots, plus one of these.
const (
	visitSlots = 0 // by the magnitude of the number of visits
	orderSlots = 5
	gapSlot    = orderSlots + orders
	siteSlot   = gapSlot + 1
	slots      = siteSlot + 1
)

func newCorpus(inputs []Input) *corpus {
	c := &corpus{calls: map[int][][]value.Value{}}
	for _, in := range inputs {
		c.add(&entry{Input: in, holds: 1, given: true})
	}
	return c
}

func (c *corpus) add(e *entry) {
	c.entries = append(c.entries, e)
	for _, step := range e.Steps {
		if len(step.Args) > 0 && value.Size(step.Args...) < maxSize {
			c.calls[step.Op] = append(c.calls[step.Op], step.Args)
		}
	}
}

// features lists those of the last run. The closer a comparison came, the less the penalty of its gap.
func (m *machine) features(r run, visit func(feature, penalty int)) {
	for _, block := range switches.Visited[:switches.Blocks] {
		visit(int(block)*slots+visitSlots+magnitude(switches.Visits[block]), 0)
	}
	for _, id := range m.operands.made {
		c := &m.operands.at[id]
		for order := range orders {
			if c.orders&(1<<order) != 0 {
				visit(int(id)*slots+orderSlots+order, 0)
			}
		}
		if c.gap > 0 {
			visit(int(id)*slots+gapSlot, int(c.gap)<<20)
		}
	}
	for _, site := range r.sites {
		visit(site*slots+siteSlot, 0)
	}
}

// magnitude sorts numbers of visits into a few classes. More would breed long inputs that show nothing new.
func magnitude(visits uint8) int { return min(bits.Len8(visits), 5) - 1 }

// rate lets an entry take the features of its run that it has the least cost for, and reports whether any is new.
func (c *corpus) rate(m *machine, e *entry, r run, handicap int) (novel bool) {
	m.features(r, func(feature, penalty int) {
		if feature >= len(c.best) {
			c.best = append(c.best, make([]holder, feature+1-len(c.best))...)
		}
		old, cost := &c.best[feature], e.Cost+handicap+penalty
		if old.entry != nil && old.cost <= cost {
			return
		}
		if novel = novel || old.entry == nil || old.cost>>20 > cost>>20; old.entry != nil {
			old.holds--
		}
		*old = holder{e, cost}
		e.holds++
	})
	return novel
}

// sweep drops the entries that hold nothing any more.
func (c *corpus) sweep() {
	c.entries = slices.DeleteFunc(c.entries, func(e *entry) bool { return e.holds == 0 })
}

// hintsOf returns what an entry's run compared.
func (s *searcher) hintsOf(e *entry) []hint {
	if e.hints == nil {
		s.run(e.Steps, order{fuel: callFuel, compare: true})
		e.hints = s.operands.hints()
	}
	return e.hints
}

// pickSmall takes the cheapest of three entries, since small inputs run fast, and a change to them counts for more.
func pickSmall(g *generator, from []*entry) *entry {
	return slices.MinFunc([]*entry{pick(g, from), pick(g, from), pick(g, from)}, byCost)
}

func byCost(a, b *entry) int { return a.Cost - b.Cost }
