package verdict

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/sandbox"
)

// verify judges a sample of the mutants again, each by a plain build. That has the last word.
func (j *judge) verify(ctx context.Context, trials []*trial) error {
	return j.each(ctx, "verifying by plain builds", sample(trials, j.Verify, j.Seed), func(ctx context.Context, box *sandbox.Box, t *trial) error {
		again := trial{Mutant: t.Mutant, plain: j.suitesOf(t.Package)}
		again.Status = finding.Uncovered
		if err := j.byPlainBuild(ctx, box, &again); err != nil {
			return err
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		j.result.Verified++
		switch {
		case again.Status == finding.Unknown:
			t.ruling = again.ruling
		case again.Status == finding.Skipped || (again.Status == finding.Killed) != (t.Status == finding.Killed):
			j.result.Overruled = append(j.result.Overruled, t.Mutant)
			t.ruling = again.ruling
		}
		return nil
	})
}

// sample takes up to n trials, as evenly from the killed, the survivors and the uncovered as there are any.
func sample(trials []*trial, n int, seed uint64) (picked []*trial) {
	var pools [][]*trial
	random := rand.New(rand.NewPCG(seed, 0))
	for _, status := range []finding.Status{finding.Killed, finding.Survived, finding.Uncovered} {
		pool := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.Status != status })
		random.Shuffle(len(pool), func(a, b int) { pool[a], pool[b] = pool[b], pool[a] })
		pools = append(pools, pool)
	}
	for i := range trials {
		for _, pool := range pools {
			if i < len(pool) && len(picked) < n {
				picked = append(picked, pool[i])
			}
		}
	}
	return picked
}
