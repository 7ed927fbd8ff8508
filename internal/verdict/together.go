package verdict

import (
	"context"
	"slices"

	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
)

// Switched reports whether a mutant can be turned on without a build of its own.
func (r *Result) Switched(m *project.Mutant) bool {
	_, ok := r.judge.build.Switches[m]
	return ok
}

// PassTogether reports whether every test that is not flaky passes with some mutants of one package on at once.
// They must be switched, and none may overlap another.
func (r *Result) PassTogether(ctx context.Context, box *sandbox.Box, mutants []*project.Mutant) (bool, error) {
	j := r.judge
	if len(mutants) == 0 {
		return true, nil
	}
	for _, s := range j.suitesOf(mutants[0].Package) {
		run := j.switched(box, s, j.switchesOf(mutants)...)
		if s.binary != "" {
			if o, err := run.run(ctx, nil); err != nil || !o.passed() {
				return false, err
			}
		}
		if !slices.ContainsFunc(mutants, s.needsPlainBuild) {
			continue
		}
		files, err := j.project.Apply(mutants)
		if err != nil {
			return false, err
		}
		run = runner{judge: j, box: box, suite: s, files: files}
		run.plain, err = j.project.BuildPlain(ctx, box, s.Package, "mutant", files)
		if _, refused := project.Refusal(err); refused {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		if o, err := run.run(ctx, nil); err != nil || !o.passed() {
			return false, err
		}
	}
	return true, nil
}

// firstCovered keeps the first mutants that a test reaches, up to the job's limit.
func (j *judge) firstCovered(mutants []*project.Mutant) (kept []*project.Mutant) {
	counts := map[*project.Package]int{}
	for _, m := range mutants {
		on, switched := j.build.Switches[m]
		if switched && counts[m.Package] < j.Covered && slices.ContainsFunc(j.suitesOf(m.Package), func(s *suite) bool { return s.reaches(on.Site) }) {
			kept = append(kept, m)
			counts[m.Package]++
		}
	}
	return kept
}
