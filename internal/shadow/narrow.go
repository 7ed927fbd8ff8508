// Package shadow runs variants beside the original on the same input, and raises an alarm where they differ.
//
// Tests, commands and servers are three kinds of workload. All share one way from a difference to an alarm:
// further runs of the original tell noise from news, and runs with fewer edits find the one that is responsible.
package shadow

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"sync"

	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
)

// A workload runs inputs on the program with some edits on. Nil inputs are all of them.
type workload func(ctx context.Context, box *sandbox.Box, edits []*project.Mutant, inputs []string) (trial, error)

// A trial is what one such run showed.
type trial struct {
	seen map[string]observation // by a key that is the same in every run
	// reached reports whether an edit could have had a say.
	reached func(*project.Mutant) bool
}

// A signal is a difference, with the fewest edits that bring it about.
type signal struct {
	key     string
	variant int
	edits   []*project.Mutant
	got     observation
}

// An inquiry compares the variants with the original on one workload.
type inquiry struct {
	run workload
	// known, if set, says that a difference is no news.
	known func(edits []*project.Mutant, key string) bool
	// thorough, if set, says that every edit behind a difference is wanted, and not just one.
	thorough func(key string) bool

	mu        sync.Mutex
	originals map[string]*usual
	noisy     map[string]bool // by input
}

// usual is what the original has come to.
type usual struct {
	runs     int
	distinct []observation
}

const maxDistinct = 8

// remember takes in a run of the original.
func (q *inquiry) remember(t trial) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.originals == nil {
		q.originals, q.noisy = map[string]*usual{}, map[string]bool{}
	}
	for key, o := range t.seen {
		u := q.originals[key]
		if u == nil {
			u = &usual{}
			q.originals[key] = u
		}
		if u.runs++; len(u.distinct) < maxDistinct && !slices.ContainsFunc(u.distinct, o.equal) {
			u.distinct = append(u.distinct, o)
		}
		q.noisy[o.input] = q.noisy[o.input] || len(u.distinct) > 1
	}
}

func (q *inquiry) runOriginal(ctx context.Context, box *sandbox.Box, inputs []string) error {
	t, err := q.run(ctx, box, nil, inputs)
	q.remember(t)
	return err
}

// departures names the parts in which an observation is news. What the original has met only once is not compared.
func (q *inquiry) departures(key string, got observation) []string {
	q.mu.Lock()
	var u usual
	if known := q.originals[key]; known != nil {
		u = *known
	}
	q.mu.Unlock()
	if u.runs < 2 {
		return nil
	}
	return departures(u.distinct, got)
}

// isNoisy reports whether the original has differed from itself on any of some inputs.
func (q *inquiry) isNoisy(inputs []string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.ContainsFunc(inputs, func(input string) bool { return q.noisy[input] })
}

// How often a variant has to differ again before it is believed, and how often the original then runs once more.
// Noise is easily missed: a map of two entries keeps its order seven times in eight.
const confirmations, settlings, whereNoisy = 3, 2, 8

// differences are the observations of a run that are news, by key.
type differences map[string]observation

func (d differences) inputs() []string {
	inputs := map[string]bool{}
	for _, o := range d {
		inputs[o.input] = true
	}
	return slices.Sorted(maps.Keys(inputs))
}

func (q *inquiry) differing(edits []*project.Mutant, seen map[string]observation) differences {
	d := differences{}
	for key, o := range seen {
		if len(q.departures(key, o)) > 0 && (q.known == nil || !q.known(edits, key)) {
			d[key] = o
		}
	}
	return d
}

// A hunt looks for the edits that make one variant differ.
type hunt struct {
	*inquiry
	box       *sandbox.Box
	variant   int
	explained map[string]bool
	signals   []signal
}

// examine runs a variant on all inputs, and narrows down what differs.
func (q *inquiry) examine(ctx context.Context, box *sandbox.Box, variant int, edits []*project.Mutant) ([]signal, error) {
	t, err := q.run(ctx, box, edits, nil)
	d := q.differing(edits, t.seen)
	if err != nil || len(d) == 0 {
		return nil, err
	}
	// The clock may have moved on since the original last ran.
	if err := q.runOriginal(ctx, box, d.inputs()); err != nil {
		return nil, err
	}
	h := &hunt{inquiry: q, box: box, variant: variant, explained: map[string]bool{}}
	err = h.split(ctx, edits, t)
	return h.signals, err
}

// open returns the differences that are still worth a look.
func (h *hunt) open(all differences) differences {
	d := maps.Clone(all)
	maps.DeleteFunc(d, func(key string, _ observation) bool {
		return h.explained[key] && (h.thorough == nil || !h.thorough(key))
	})
	return d
}

// split follows the differences of a run into both halves of its edits. A half may show what the whole has masked.
func (h *hunt) split(ctx context.Context, edits []*project.Mutant, t trial) error {
	d := h.differing(edits, t.seen)
	edits = slices.DeleteFunc(slices.Clone(edits), func(m *project.Mutant) bool { return !t.reached(m) })
	if len(h.open(d)) == 0 || len(edits) == 0 {
		return nil
	}
	if len(edits) == 1 {
		return h.confirm(ctx, edits, d)
	}
	for half := range slices.Chunk(edits, (len(edits)+1)/2) {
		if len(h.open(d)) == 0 {
			break
		}
		part, err := h.run(ctx, h.box, half, h.open(d).inputs())
		if err == nil {
			err = h.split(ctx, half, part)
		}
		if err != nil {
			return err
		}
	}
	maps.DeleteFunc(d, func(key string, _ observation) bool { return h.explained[key] })
	return h.combine(ctx, edits, d)
}

// again returns those of some differences that another run shows too.
func (h *hunt) again(ctx context.Context, edits []*project.Mutant, d differences) (differences, error) {
	if len(d) == 0 {
		return nil, nil
	}
	t, err := h.run(ctx, h.box, edits, d.inputs())
	now := h.differing(edits, t.seen)
	maps.DeleteFunc(now, func(key string, _ observation) bool { _, before := d[key]; return !before })
	return now, err
}

func (h *hunt) confirm(ctx context.Context, edits []*project.Mutant, d differences) (err error) {
	for i := 0; i < confirmations || i < whereNoisy && h.isNoisy(d.inputs()); i++ {
		if d, err = h.again(ctx, edits, d); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(d)) {
		h.explained[key], h.signals = true, append(h.signals, signal{key, h.variant, edits, d[key]})
	}
	return nil
}

// combine explains the differences that neither half of some edits shows. Most are flukes; the rest take several edits.
func (h *hunt) combine(ctx context.Context, edits []*project.Mutant, d differences) error {
	d, err := h.again(ctx, edits, d)
	for _, key := range slices.Sorted(maps.Keys(d)) {
		if h.explained[key] || err != nil {
			continue
		}
		var needed []*project.Mutant
		shows := func(more []*project.Mutant) bool {
			now, failure := h.again(ctx, slices.Concat(needed, more), differences{key: d[key]})
			err = cmp.Or(err, failure)
			return len(now) > 0
		}
		// The last edit of the shortest list that shows it is needed. Then look among those before.
		for rest := edits; len(rest) > 0 && err == nil && (len(needed) == 0 || !shows(nil)); {
			n := sort.Search(len(rest)-1, func(i int) bool { return shows(rest[:i+1]) })
			needed, rest = append(needed, rest[n]), rest[:n]
		}
		if err == nil {
			err = h.confirmTogether(ctx, needed, d)
		}
	}
	return err
}

// confirmTogether confirms those of some differences that take all of the edits.
func (h *hunt) confirmTogether(ctx context.Context, edits []*project.Mutant, all differences) error {
	d := maps.Clone(all)
	maps.DeleteFunc(d, func(key string, _ observation) bool { return h.explained[key] })
	for i := 0; i < len(edits) && len(edits) > 1; i++ {
		without, err := h.again(ctx, slices.Delete(slices.Clone(edits), i, i+1), d)
		if err != nil {
			return err
		}
		maps.DeleteFunc(d, func(key string, _ observation) bool { _, needless := without[key]; return needless })
	}
	return h.confirm(ctx, edits, d)
}

// settle runs the original once more after all variants, and returns the signals that are still news.
func (q *inquiry) settle(ctx context.Context, box *sandbox.Box, signals []signal) ([]signal, error) {
	d := differences{}
	for _, s := range signals {
		d[s.key] = s.got
	}
	for i := 0; len(d) > 0 && (i < settlings || i < whereNoisy && q.isNoisy(d.inputs())); i++ {
		if err := q.runOriginal(ctx, box, d.inputs()); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(signals, func(s signal) bool { return len(q.departures(s.key, s.got)) == 0 }), nil
}

// examineAll runs every variant on all inputs. The original must have run twice.
func (q *inquiry) examineAll(ctx context.Context, boxes *sandbox.Sandbox, variants [][]*project.Mutant, step func()) (signals []signal, _ error) {
	found := make([][]signal, len(variants))
	err := boxes.Each(ctx, len(variants), func(ctx context.Context, box *sandbox.Box, i int) (err error) {
		if len(variants[i]) > 0 {
			found[i], err = q.examine(ctx, box, i, variants[i])
		}
		step()
		return err
	})
	if err != nil {
		return nil, err
	}
	err = boxes.Once(ctx, func(ctx context.Context, box *sandbox.Box) (err error) {
		signals, err = q.settle(ctx, box, slices.Concat(found...))
		return err
	})
	return signals, err
}
