package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/earliest"
)

// settlesPerWait gives the default of maxWait.
const settlesPerWait = 5

// judge applies each release rule to the changes of one plan.
type judge struct {
	spec *Spec
	Facts
	changes map[types.NamespacedName]*change
	// bursts has those of the past, with this plan's changes. Only those that hold something go into next.
	bursts    map[string]burst
	calendars map[*v1alpha2.ReleaseRules][]Hold

	next Past
	// wakeAt is when the first hold ends, shown or not.
	wakeAt time.Time
}

func newJudge(spec *Spec, facts Facts, changes map[types.NamespacedName]*change) *judge {
	j := &judge{
		spec: spec, Facts: facts, changes: changes, bursts: map[string]burst{}, calendars: map[*v1alpha2.ReleaseRules][]Hold{},
		next: Past{
			pending: map[types.NamespacedName]pendingChange{}, bursts: map[string]burst{},
			edited: map[types.NamespacedName]manualEdit{}, members: map[string][]types.NamespacedName{},
		},
	}
	for namespace, b := range facts.Past.bursts {
		// The clock may have been set back.
		j.bursts[namespace] = burst{earliest.Of(b.first, facts.Now), earliest.Of(b.last, facts.Now)}
	}
	for key, c := range changes {
		pending := facts.Past.pending[key]
		if pending.image != c.policy.Image.String() {
			pending = pendingChange{image: c.policy.Image.String()}
			j.bursts[key.Namespace] = burst{first: cmp.Or(j.bursts[key.Namespace].first, facts.Now), last: facts.Now}
		}
		j.next.pending[key] = pending
	}
	return j
}

// holds returns all that hold a policy's edits in one file, apart from its group.
func (j *judge) holds(c *change, file string, edits []edit) []Hold {
	return j.spec.holdsUnder(c.policy, func(rules ruleSet) []Hold {
		holds := slices.Concat(j.manualEdit(rules, c, file), downgrade(rules, c, edits), j.calendar(rules), j.settling(rules, c))
		for _, hold := range holds {
			j.wakeAt = earliest.Of(j.wakeAt, hold.Until)
		}
		return holds
	})
}

func (j *judge) calendar(rules ruleSet) []Hold {
	holds, known := j.calendars[rules.ReleaseRules]
	if !known {
		holds = calendarHolds(rules, j.Now)
		j.calendars[rules.ReleaseRules] = holds
	}
	return holds
}

func downgrade(rules ruleSet, c *change, edits []edit) []Hold {
	if rules.Downgrades != v1alpha2.DowngradesHold {
		return nil
	}
	order := c.policy.Order
	if err := order.Err(); err != nil {
		return []Hold{{Reason: v1alpha2.InvalidReleaseRuleReason, Message: "tags cannot be ranked: " + err.Error(), ToLift: "correct that field of the policy"}}
	}
	for _, e := range edits {
		if old := e.oldVersion(order); e.goesBack() && order.InRange(old) {
			return []Hold{{
				Reason: v1alpha2.DowngradeReason, Message: fmt.Sprintf("Git has the version %q, which ranks above the selected one", old),
				ToLift: "to go back, narrow the policy's range or filter until it leaves that version out",
			}}
		}
	}
	return nil
}

func (j *judge) manualEdit(rules ruleSet, c *change, file string) []Hold {
	at := Place{c.key, file}
	if rules.ManualEdits != v1alpha2.ManualEditsHold || !j.Edited[at] && !j.Past.stillEdited(at, c.policy.Image, c.files) {
		return nil
	}
	if j.next.edited[c.key].files == nil {
		j.next.edited[c.key] = manualEdit{image: c.policy.Image.String(), files: map[string]bool{}}
	}
	j.next.edited[c.key].files[file] = true
	return []Hold{manualEditHold(c.policy.Image.String())}
}

func manualEditHold(image string) Hold {
	return Hold{
		Reason: v1alpha2.ManualEditReason, Image: image, Message: "someone else's commit took this image from a marker",
		ToLift: "release another image, or put this one back in Git",
	}
}

// keepUnseenEdits keeps the manual edits whose markers cannot be judged just now, or they would be overwritten
// afterwards. A hold is shown only while the policy may be used.
func (j *judge) keepUnseenEdits(plan *Plan, policies Policies) {
	for key, edit := range j.Past.edited {
		_, used := plan.Used[key]
		_, judged := j.next.edited[key]
		unreadable := slices.ContainsFunc(plan.problems, func(p Problem) bool { return p.Marker == "" && edit.files[p.File] })
		policy := policies(key)
		if judged || used && !unreadable || policy.Usable() && policy.Image.String() != edit.image {
			continue
		}
		j.next.edited[key] = edit
		named := slices.ContainsFunc(plan.problems, func(p Problem) bool { return p.Policy == key })
		if (named || unreadable) && (policy.Allowed || policy.Outage.Exists()) {
			plan.Held[key] = manualEditHold(edit.image)
		}
	}
}

func (j *judge) settling(rules ruleSet, c *change) []Hold {
	b, inBurst := j.bursts[c.key.Namespace]
	if rules.Settle == nil || !inBurst || j.Settled || j.next.pending[c.key].passed {
		return nil
	}
	maxWait := settlesPerWait * rules.Settle.Duration
	if rules.MaxWait != nil {
		maxWait = rules.MaxWait.Duration
	}
	until := earliest.Of(b.last.Add(rules.Settle.Duration), b.first.Add(maxWait))
	if !j.Now.Before(until) {
		return nil
	}
	j.next.bursts[c.key.Namespace] = b
	return []Hold{{
		Reason: v1alpha2.SettlingReason, Message: fmt.Sprintf("a policy of the namespace changed less than %s ago", rules.Settle.Duration),
		ToLift: "wait, or shorten spec.release.settle of " + rules.owner, Until: until,
	}}
}
