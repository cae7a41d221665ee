package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/imageautomationcontroller/image-automation-controller/internal/cli/checklist"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cli/live"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cli/preflight"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

type checkCommand struct {
	*app
	format        *format
	account       string
	access        inputs.Flags
	allNamespaces bool
	// controllerFlags are those that the Deployment may have too.
	controllerFlags *pflag.FlagSet
}

func (a *app) check() *cobra.Command {
	c := &checkCommand{app: a, controllerFlags: pflag.NewFlagSet("controller", pflag.ContinueOnError)}
	command := &cobra.Command{
		Use:   "check",
		Short: "Check a cluster before swapping this controller in for Flux's",
		Long: `List the CRD versions, the rights that the controller's account lacks, and the cross-namespace sourceRefs
that would be denied, with the narrowest grants that keep them working. Nothing is changed.

The account and the controller's flags are read from the Deployment image-automation-controller in
the namespace of -n, by default flux-system. Flags given here come first.`,
		Example: `  # Is this cluster ready?
  flux-imageauto check

  # Save the grants, for their owners to review
  flux-imageauto check -o yaml > grants.yaml`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.runs(c.run),
	}
	command.Flags().StringVar(&c.account, "service-account", "", "NAMESPACE/NAME of the controller's ServiceAccount.")
	c.format = bindFormat(command, textFormat, jsonFormat, yamlFormat)
	c.access.Bind(c.controllerFlags)
	c.controllerFlags.BoolVar(&c.allNamespaces, "watch-all-namespaces", true, "Whether the controller serves the automations of all namespaces.")
	command.Flags().AddFlagSet(c.controllerFlags)
	return command
}

func (c *checkCommand) run(command *cobra.Command, _ []string) error {
	_, err := c.access.Config()
	if err := cmp.Or(refuseEmpty(command, "service-account"), err); err != nil {
		return err
	}
	cluster, err := c.kube.connect(command.Context())
	if err != nil {
		return err
	}
	controller, err := c.controller(cluster)
	if err != nil {
		return err
	}
	report, err := preflight.Check(cluster, controller)
	if err != nil {
		return err
	}
	return cmp.Or(c.print(report), findingsUnless(report.Clean()))
}

func (c *checkCommand) controller(cluster *live.Cluster) (controller preflight.Controller, err error) {
	given := c.kube.overrides.Context.Namespace
	controller.Namespace = cmp.Or(given, live.FluxNamespace)
	if c.account != "" {
		if controller.Account, err = parseKey(c.account, controller.Namespace); err != nil {
			return controller, fmt.Errorf("--service-account: %w", err)
		}
		controller.Namespace = cmp.Or(given, controller.Account.Namespace)
	}
	account, args := preflight.Installed(cluster, controller.Namespace)
	if err := c.adopt(args); err != nil {
		return controller, fmt.Errorf("the arguments of the controller's Deployment: %w", err)
	}
	controller.Account, controller.OwnNamespaceOnly = cmp.Or(controller.Account, account), !c.allNamespaces
	controller.Config, err = c.access.Config()
	return controller, err
}

// adopt takes the Deployment's value for each flag that the user has not given.
func (c *checkCommand) adopt(args []string) error {
	rest := pflag.NewFlagSet("deployment", pflag.ContinueOnError)
	rest.ParseErrorsAllowlist.UnknownFlags = true
	c.controllerFlags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			rest.AddFlag(flag)
		}
	})
	return rest.Parse(args)
}

func (c *checkCommand) print(report preflight.Report) error {
	if c.format.name == jsonFormat {
		return c.out.json(report)
	}
	// With -o yaml, standard output is for kubectl.
	out := c.out
	if c.format.name == yamlFormat {
		out = c.err
	}
	section := func(title string, items []checklist.Item) {
		fmt.Fprintln(out, out.paint(bold, title))
		out.checklist(items, true)
		fmt.Fprintln(out)
	}
	section("CRDs", report.CRDs)
	section("Rights of ServiceAccount "+report.ServiceAccount, report.RBAC)
	section("Automations", report.Automations)
	if report.Clean() {
		fmt.Fprintln(out, out.paint(green, "Nothing stands in the way of a swap."))
	} else {
		fmt.Fprintln(out, out.paint(red, "Not ready: see what failed, or is unknown."))
	}
	if len(report.Grants) > 0 && out == c.out {
		fmt.Fprintf(out, "\n%s\n", out.paint(bold, "Grants (-o yaml prints only these)"))
	}
	for _, grant := range report.Grants {
		if err := c.out.yaml(grant); err != nil {
			return err
		}
	}
	return nil
}
