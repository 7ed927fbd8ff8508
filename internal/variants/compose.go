package variants

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/system"
	"github.com/nprog/nprog/internal/witness"
)

// draw is the published algorithm. It takes k mutants at random until they pass the tests together, and halves k after too many tries.
func (b *builder) draw(ctx context.Context, p *pool) (variants [][]*project.Mutant, _ error) {
	random, mutants := b.random(p.pkg), slices.Clone(p.mutants)
	err := b.project.Sandbox.Once(ctx, func(ctx context.Context, box *sandbox.Box) error {
		for k, failures := min(b.K, len(mutants)), 0; k > 0 && len(variants) < b.N; {
			random.Shuffle(len(mutants), func(i, j int) { mutants[i], mutants[j] = mutants[j], mutants[i] })
			var edits []*project.Mutant
			for _, m := range mutants {
				if len(edits) < k && system.Fits(edits, m) {
					edits = append(edits, m)
				}
			}
			switch passed, err := b.judged.PassTogether(ctx, box, edits); {
			case err != nil:
				return err
			case passed:
				variants, failures = append(variants, edits), 0
			case failures+1 < b.Tries:
				failures++
			default:
				k, failures = k/2, 0
			}
		}
		return nil
	})
	return variants, err
}

// A bin is a variant that is being packed.
type bin struct {
	edits      []*project.Mutant
	valid      int // so many of them are known to pass together
	failures   int
	byFunction map[string][]*project.Mutant
	byWitness  map[*witness.Witness]int
	refused    []*project.Mutant // each has failed the tests here
}

// packingRounds is how many variants a mutant may be tried in.
const packingRounds = 3

// pack gives every mutant to one variant, as long as there is room. Edits mask each other where the same
// input sets off both, so it keeps apart those with the same witness, and then those in the same function.
func (b *builder) pack(ctx context.Context, p *pool) (variants [][]*project.Mutant, _ error) {
	bins := make([]*bin, b.N)
	for i := range bins {
		bins[i] = &bin{byFunction: map[string][]*project.Mutant{}, byWitness: map[*witness.Witness]int{}}
	}
	for round, waiting := 0, p.mutants; round < packingRounds && len(waiting) > 0; round++ {
		for _, m := range waiting {
			b.place(bins, m, p.witness[m])
		}
		evicted := make([][]*project.Mutant, len(bins))
		err := b.project.Sandbox.Each(ctx, len(bins), func(ctx context.Context, box *sandbox.Box, i int) (err error) {
			evicted[i], err = b.validate(ctx, box, bins[i])
			return err
		})
		if err != nil {
			return nil, err
		}
		waiting = slices.Concat(evicted...)
	}
	for _, v := range bins {
		if len(v.edits) > 0 {
			variants = append(variants, v.edits)
		}
	}
	return variants, nil
}

func (b *builder) place(bins []*bin, m *project.Mutant, w *witness.Witness) {
	open := slices.DeleteFunc(slices.Clone(bins), func(v *bin) bool {
		return b.K > 0 && len(v.edits) >= b.K || v.failures >= b.Tries || slices.Contains(v.refused, m) || !system.Fits(v.byFunction[m.Function], m)
	})
	if len(open) == 0 {
		return
	}
	v := slices.MinFunc(open, func(x, y *bin) int {
		return cmp.Or(x.byWitness[w]-y.byWitness[w], len(x.byFunction[m.Function])-len(y.byFunction[m.Function]), len(x.edits)-len(y.edits))
	})
	if v.edits, v.byFunction[m.Function] = append(v.edits, m), append(v.byFunction[m.Function], m); w != nil {
		v.byWitness[w]++
	}
}

// validate takes edits out of a variant until it passes the tests, and returns them.
func (b *builder) validate(ctx context.Context, box *sandbox.Box, v *bin) (evicted []*project.Mutant, err error) {
	fail := func(n int) bool {
		passed, failure := b.judged.PassTogether(ctx, box, v.edits[:n])
		err = cmp.Or(err, failure)
		return !passed
	}
	for v.valid < len(v.edits) && fail(len(v.edits)) && err == nil {
		// The edit that ends the shortest failing list goes; after too many failures, all that follow it too.
		v.valid += sort.Search(len(v.edits)-v.valid-1, func(i int) bool { return fail(v.valid + i + 1) })
		end := v.valid + 1
		if v.failures++; v.failures >= b.Tries {
			end = len(v.edits)
		}
		for _, m := range v.edits[v.valid:end] {
			v.byFunction[m.Function] = slices.DeleteFunc(v.byFunction[m.Function], func(other *project.Mutant) bool { return other == m })
			evicted, v.refused = append(evicted, m), append(v.refused, m)
		}
		v.edits = slices.Delete(v.edits, v.valid, end)
	}
	v.valid = len(v.edits)
	return evicted, err
}
