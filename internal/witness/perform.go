package witness

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"slices"

	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
	"github.com/nprog/nprog/internal/sandbox"
)

// shards is the number of processes that share the mutants. It is fixed, so that results do not depend on the machine.
const shards = 4

// maxDeaths is how many processes one task may take down.
const maxDeaths = 5

// A shift is a list of tasks that processes work through, one after the other.
type shift struct {
	*hunt
	job     search.Job
	reports []*search.Report // nil for a task that could not be done
	bans    []ban
}

// A ban is an operation that the search has found it must not use.
type ban struct {
	op  int
	why string
}

// performAll gets a report for each task, from up to n shifts at a time.
func (h *hunt) performAll(ctx context.Context, job search.Job, tasks []search.Task, n int, step func()) ([]*search.Report, error) {
	shifts := make([]*shift, min(n, len(tasks)))
	err := h.project.Sandbox.Each(ctx, len(shifts), func(ctx context.Context, box *sandbox.Box, i int) error {
		shifts[i] = &shift{hunt: h, job: job}
		shifts[i].job.Traits = slices.Clone(job.Traits)
		own := tasks[i*len(tasks)/len(shifts) : (i+1)*len(tasks)/len(shifts)]
		return shifts[i].perform(ctx, box, own, step)
	})
	if err != nil {
		return nil, err
	}
	var reports []*search.Report
	for _, s := range shifts {
		reports = append(reports, s.reports...)
		for op, traits := range s.job.Traits {
			h.job.Traits[op] |= traits
		}
		for _, b := range s.bans {
			h.unsearched(h.ops[b.op].Name, b.why)
		}
	}
	for _, r := range reports {
		if r != nil {
			r.Inputs = h.withoutBanned(r.Inputs)
			h.count(r)
		}
	}
	h.job.Corpus = h.withoutBanned(h.job.Corpus)
	return reports, nil
}

func (h *hunt) withoutBanned(inputs []search.Input) []search.Input {
	return allowed(inputs, h.job.Traits)
}

func allowed(inputs []search.Input, traits []search.Trait) []search.Input {
	return slices.DeleteFunc(slices.Clone(inputs), func(in search.Input) bool {
		return slices.ContainsFunc(in.Steps, func(step value.Step) bool { return traits[step.Op].Has(search.Banned) })
	})
}

func (s *shift) ban(op int, why string) {
	if !s.job.Traits[op].Has(search.Banned) {
		s.job.Traits[op] |= search.Banned
		s.job.Corpus, s.bans = allowed(s.job.Corpus, s.job.Traits), append(s.bans, ban{op, why})
	}
}

// perform starts as many processes as it takes. If large numbers end one, the operation gets no more of
// them. A task that ends its process otherwise is tried again carefully,
// which shows the step that is to blame. If that is the mutant's doing, it is a witness. If not, the operation is banned.
func (s *shift) perform(ctx context.Context, box *sandbox.Box, tasks []search.Task, step func()) error {
	for deaths := 0; len(s.reports) < len(tasks); {
		s.job.Tasks = tasks[len(s.reports):]
		reports, _, err := s.process(ctx, box, s.job, switches.Control{})
		if err != nil {
			return err
		}
		retired := false
		for _, r := range reports[:min(len(reports), len(s.job.Tasks))] {
			if retired = r.Spoiled; s.take(tasks[len(s.reports)], &r) {
				deaths = 0
				step()
			}
		}
		if retired || len(s.reports) == len(tasks) {
			continue
		}
		task := &tasks[len(s.reports)]
		var trail search.Trail
		text, _ := os.ReadFile(box.Path(s.project.HomeFile(search.TrailFile)))
		_ = json.NewDecoder(bytes.NewReader(text)).Decode(&trail) // there may be none
		switch deaths++; {
		case len(trail.Large) > 0:
			s.job.Traits[trail.Large[len(trail.Large)-1]] |= search.Greedy
			deaths--
			continue
		case !task.Careful && task.Kind != search.Compare:
			task.Careful = true
			continue
		case trail.Mutant && task.Kind == search.Attack:
			witness := search.Input{Steps: trail.Steps, Sites: []int{task.Switch.Site}, Cost: trail.Steps.Size()}
			s.reports = append(s.reports, &search.Report{Inputs: []search.Input{witness}, Evidence: []search.Evidence{search.Contrived}})
		case len(trail.Steps) > 0 && task.Kind != search.Compare && deaths < maxDeaths:
			s.ban(trail.Steps[len(trail.Steps)-1].Op, "on some input it hangs or takes the process down")
			continue
		default:
			s.reports = append(s.reports, nil)
		}
		deaths = 0
		step()
	}
	return nil
}

// take keeps a report, and what the next process should know of it. It returns false if the task has to be done again.
func (s *shift) take(task search.Task, r *search.Report) bool {
	before := len(s.bans)
	for _, op := range r.Ban {
		s.ban(op, "calls change it, which other tests would see")
	}
	if len(s.bans) > before && task.Kind != search.Compare {
		return false
	}
	switch {
	case task.Kind == search.Attack && len(r.Inputs) > 0:
		s.job.Witnesses = search.AddInput(slices.Clip(s.job.Witnesses), r.Inputs[0])
	case task.Kind == search.Begin:
		s.job.Corpus = append(slices.Clip(s.job.Corpus), r.Inputs...)
	}
	s.reports = append(s.reports, r)
	return true
}
