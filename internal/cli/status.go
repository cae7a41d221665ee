package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cli/checklist"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cli/status"
)

// maxHoldNotes bounds the notes that say how to lift a hold.
const maxHoldNotes = 10

type statusCommand struct {
	*app
	format                 *format
	allNamespaces, pending bool
}

func (a *app) status() *cobra.Command {
	c := &statusCommand{app: a}
	command := &cobra.Command{
		Use:   "status",
		Short: "Show how far each policy's image has come",
		Long: `Show the state of each ImagePolicy with each automation: Current, Proposed, Held, Declined or Blocked.

It reads the grants and automations that you may see. The exit code is 1 if anything is Blocked.`,
		Example: `  # Where are team-one's images?
  flux-imageauto status -n team-one

  # What needs attention in the whole fleet?
  flux-imageauto status -A --pending`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.runs(c.run),
	}
	command.Flags().BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "Show the policies of all namespaces.")
	command.Flags().BoolVar(&c.pending, "pending", false, "Show only what needs attention: every state but Current.")
	c.format = bindFormat(command, textFormat, jsonFormat)
	return command
}

func (c *statusCommand) run(command *cobra.Command, _ []string) error {
	namespace, err := c.kube.namespace()
	if err := cmp.Or(refuseEmpty(command, "namespace"), err); err != nil {
		return err
	}
	if c.allNamespaces {
		namespace = metav1.NamespaceAll
	}
	cluster, err := c.kube.connect(command.Context())
	if err != nil {
		return err
	}
	report, err := status.Read(cluster, namespace)
	if err != nil {
		return err
	}
	if c.pending {
		report.Policies = slices.DeleteFunc(report.Policies, func(r status.Record) bool { return r.State == v1alpha2.PolicyCurrent })
	}
	if c.format.name == jsonFormat {
		err = c.out.json(report)
	} else {
		c.printTable(report.Policies)
		c.err.notes(c.notes(report, namespace))
	}
	return cmp.Or(err, findingsUnless(report.Clean()))
}

var stateColours = map[v1alpha2.PolicyState]colour{
	v1alpha2.PolicyCurrent: green, v1alpha2.PolicyProposed: cyan, v1alpha2.PolicyHeld: yellow, v1alpha2.PolicyDeclined: yellow, v1alpha2.PolicyBlocked: red,
}

func (c *statusCommand) printTable(records []status.Record) {
	if len(records) == 0 {
		return
	}
	rows := [][]cell{{{text: "POLICY"}, {text: "AUTOMATION"}, {text: "IMAGE"}, {text: "STATE"}, {text: "AGE"}, {text: "DETAIL"}}}
	for _, record := range records {
		name, age := record.Name, ""
		if c.allNamespaces && name != "" {
			name = record.Policy().String()
		}
		if !record.Since.IsZero() {
			age = duration.HumanDuration(max(time.Since(record.Since.Time), 0))
		}
		rows = append(rows, []cell{
			{text: name}, {text: record.Automation}, {text: record.Image},
			{string(record.State), stateColours[record.State]}, {text: age}, {text: detail(record)},
		})
	}
	c.out.table(rows)
}

// detail is the reason, if there is one, and where to look.
func detail(record status.Record) string {
	where := cmp.Or(record.Place(), record.URL)
	switch {
	case where != "":
	case record.Branch != "":
		where = "branch " + record.Branch
	case record.Commit != "":
		where = fmt.Sprintf("commit %.7s", record.Commit)
	}
	return strings.TrimSpace(record.Reason + record.End() + " " + where)
}

func (c *statusCommand) notes(report status.Report, namespace string) (notes []string) {
	if len(report.Policies) == 0 {
		note := "found no state of a policy"
		if c.pending {
			note = "found no pending policy"
		}
		if namespace != metav1.NamespaceAll {
			note += " in namespace " + namespace
		}
		notes = append(notes, note)
	}
	for _, record := range report.Policies {
		if note := record.Reason + ": " + record.Message; record.State == v1alpha2.PolicyHeld && len(notes) < maxHoldNotes && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	if len(report.Unreported) > 0 {
		notes = append(notes, "nothing that you may see reports on "+checklist.SomeOf(report.Unreported)+"; try: flux-imageauto explain "+report.Unreported[0])
	}
	return append(notes, report.Unseen...)
}
