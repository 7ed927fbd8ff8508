package finding_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/fixture"
)

func TestAlarmsOfVersion1OpenWhole(t *testing.T) {
	sample := fixture.Read(t, "testdata/alarms-v1.json")
	var r finding.Shadowing
	fixture.Must(t, json.Unmarshal(sample, &r))
	again, err := json.Marshal(r)
	fixture.Must(t, err)
	var want, got any
	fixture.Must(t, json.Unmarshal(sample, &want))
	fixture.Must(t, json.Unmarshal(again, &got))
	if diff := cmp.Diff(want, got); diff != "" || len(r.Alarms) == 0 {
		t.Errorf("%d alarms, and this is lost:\n%s", len(r.Alarms), diff)
	}
}
