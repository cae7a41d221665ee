package pullrequest

import (
	"testing"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
)

func TestWhoseTurnIsNext(t *testing.T) {
	rebuild := func(b *branch) { b.merge.wait, b.merge.turnAt = v1alpha2.MergeChecksPending, start }
	for name, test := range map[string]struct {
		// first is changed. Both requests became outdated at the start.
		change    func(first *branch)
		checkTime time.Duration
		want      int64
		wait      time.Duration
	}{
		"the older of two":             {change: func(*branch) {}, want: 1},
		"one that lost a turn is last": {change: func(b *branch) { b.merge.waitingAt = start.Add(time.Minute) }, want: 2},
		"a closed one has none":        {change: func(b *branch) { rebuild(b); b.request.State = v1alpha2.PullRequestClosed }, want: 2},
		"after quick checks":           {change: rebuild, checkTime: time.Second, want: 2, wait: minTurn},
		"after slow checks":            {change: rebuild, checkTime: 5 * time.Minute, want: 2, wait: 10 * time.Minute},
		"after endless checks":         {change: rebuild, checkTime: 24 * time.Hour, want: 2, wait: maxTurn},
	} {
		t.Run(name, func(t *testing.T) {
			outdated := func(number int64) *branch {
				b := &branch{request: v1alpha2.PullRequest{Number: number, State: v1alpha2.PullRequestOpen}}
				b.merge.waitFor(v1alpha2.MergeOutdated, start)
				return b
			}
			branches := map[string]*branch{"first": outdated(1), "second": outdated(2)}
			test.change(branches["first"])
			if next, at := nextTurn(branches, test.checkTime); next.request.Number != test.want || max(at.Sub(start), 0) != test.wait {
				t.Errorf("request %d is next, at %s", next.request.Number, at)
			}
		})
	}
}
