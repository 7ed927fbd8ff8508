//go:build go1.22

package search

import (
	"slices"
	"time"

	"github.com/nprog/nprog/internal/probe/value"
)

// The steps that a mutant gets beyond a multiple of the original's: at first, and to see whether it was only slower.
const usualSpare, ampleSpare = 1500, 30_000

// A trial is a sequence run both ways.
type trial struct {
	seq              value.Sequence
	original, mutant run
	differs          bool
	mark             value.Mark
	evidence         Evidence
}

// cut returns the steps that lead to the difference.
func (t trial) cut() value.Sequence { return t.original.tidy(t.seq, t.mark.Step) }

func (s *searcher) original(seq value.Sequence) run {
	return s.run(seq, order{fuel: callFuel, observe: true})
}

func (s *searcher) judge(seq value.Sequence) trial {
	original := s.original(seq)
	if !slices.Contains(original.sites, s.task.Switch.Site) {
		return trial{}
	}
	return s.judgeAgainst(seq, original)
}

// judgeAgainst runs the task's mutant, with ample fuel for the steps that the original took.
func (s *searcher) judgeAgainst(seq value.Sequence, original run) trial {
	t := trial{seq: seq, original: original}
	if original.Hangs() {
		return t
	}
	t.mutant = s.run(seq, order{on: s.task.Switch, fuel: s.spare + 10*original.steps, against: &original.Outcome, observe: true})
	if t.mark, t.differs = value.Differ(original.Outcome, t.mutant.Outcome); t.differs {
		t.evidence = min(Weigh(original.Outcome, t.mutant.Outcome), s.limit(seq, original))
		if t.mark.Step == len(original.Steps) && original.End == value.Crashed && !s.isFair(t.cut(), original) {
			t.differs, t.evidence = false, NoEvidence
		}
	}
	if s.Role == Graded {
		s.gradeTrial(t)
	}
	return t
}

// Weigh ranks the difference between two outcomes, leaving aside what the sequence is made of.
func Weigh(original, mutant value.Outcome) Evidence {
	switch mark, differs := value.Differ(original, mutant); {
	case !differs:
		return NoEvidence
	case mark.Step == len(original.Steps) && original.End == value.Crashed:
		return Unwritable
	case mark.View == value.Ending && mutant.Hangs():
		return Slow
	}
	return Plain
}

// repetitions returns how often to make a run, to be sure that it comes out the same.
// It takes many: a map of two entries keeps its order seven times in eight.
func repetitions(r run) int64 {
	if r.Hangs() {
		return 1
	}
	return min(64, 2+500_000/(1+r.steps))
}

// again runs the original once more, with its goroutines in another order.
func (s *searcher) again(seq value.Sequence, n int64) value.Outcome {
	o := order{fuel: callFuel, observe: true}
	if s.Concurrent {
		o.jitter = uint64(n) + 1
	}
	return s.run(seq, o).Outcome
}

// settle runs the original time after time, and returns what it gave each time.
func (s *searcher) settle(seq value.Sequence) run {
	r := s.original(seq)
	for n := range repetitions(r) {
		r.Outcome, _ = value.Common(r.Outcome, s.again(seq, n))
	}
	return r
}

// repeats reports whether the mutant differs time after time, in something that the original always gives.
func (s *searcher) repeats(seq value.Sequence) bool {
	t, varies := s.judge(seq), false
	for n := range min(repetitions(t.original), repetitions(t.mutant)) {
		if !t.differs {
			break
		}
		common, all := value.Common(t.original.Outcome, s.again(seq, n))
		t.original.Outcome, varies = common, varies || !all
		t = s.judgeAgainst(seq, t.original)
	}
	for n := int64(0); !t.differs && !varies && n < repetitions(t.original); n++ {
		_, varies = value.Differ(t.original.Outcome, s.again(seq, n))
	}
	if !t.differs && varies {
		s.report.Tally.Unsteady++
	} else if !t.differs {
		s.report.Tally.Chancy++
	}
	return t.differs
}

// exposure says how well a witness exposes the task's mutant.
func (s *searcher) exposure(i int) Evidence {
	w := s.Witnesses[i]
	if !w.Reaches(s.task.Switch.Site) || time.Now().After(s.deadline) {
		return NoEvidence
	}
	if s.steady[i] == nil {
		r := s.settle(w.Steps)
		s.steady[i] = &r
	}
	t := s.judgeAgainst(w.Steps, *s.steady[i])
	// A witness is written whole, so one that ends in a crash stands only for that.
	if t.original.End == value.Crashed {
		return min(t.evidence, Unwritable)
	}
	return t.evidence
}

func (s *searcher) compare() {
	s.report.Evidence = make([]Evidence, len(s.Witnesses))
	slow, first := 0, -1
	for i := range s.Witnesses {
		// Each run that hangs is dear, and a few such witnesses are enough to choose from.
		if slow < 12 {
			s.report.Evidence[i] = s.exposure(i)
		}
		if s.report.Evidence[i] == Slow {
			slow++
		}
		if first < 0 && s.report.Evidence[i] != NoEvidence {
			first = i
		}
	}
	if first >= 0 {
		_, s.report.Spoiled = value.Differ(s.steady[first].Outcome, s.original(s.Witnesses[first].Steps).Outcome)
	}
}

// replay reports the outcomes of the original; or those of a mutant, if they differ from the original's every time.
func (s *searcher) replay() {
	for i, w := range s.Witnesses {
		if s.task.Against == nil {
			r := s.settle(w.Steps)
			s.report.Outcomes, s.report.Evidence = append(s.report.Outcomes, r.Outcome), append(s.report.Evidence, s.limit(w.Steps, r))
			s.report.Marks = append(s.report.Marks, r.ambient)
			continue
		}
		against := order{on: s.task.Switch, fuel: ampleSpare + 100*int64(w.Cost), against: &s.task.Against[i], observe: true}
		r := s.run(w.Steps, against)
		for range repetitions(r) / 2 {
			if _, differs := value.Differ(s.task.Against[i], r.Outcome); !differs || r.Hangs() {
				break
			}
			if again := s.run(w.Steps, against); Weigh(s.task.Against[i], again.Outcome) == NoEvidence {
				r = again
			}
		}
		s.report.Outcomes = append(s.report.Outcomes, r.Outcome)
		if mark, differs := value.Differ(s.task.Against[i], r.Outcome); differs && i == 0 && s.task.Switch.Choice != 0 && !r.Hangs() {
			s.report.Loose = s.isLoose(w.Steps[:mark.Step+1])
		}
	}
}

func (s *searcher) isLoose(seq value.Sequence) bool {
	for drop := range len(seq) - 1 {
		if s.judge(seq.Keep(func(i int) bool { return i != drop })).evidence == Plain {
			return true
		}
	}
	return false
}
