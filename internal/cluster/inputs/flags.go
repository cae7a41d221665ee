package inputs

import (
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	consentGrant  = "grant"
	consentGlobal = "global"
)

// Flags are those that make a Config. The controller has them, and so does anything that would judge as it does.
type Flags struct {
	lockdown bool
	consent  []string
	account  string
}

// Bind adds the flags to a set.
func (f *Flags) Bind(set *pflag.FlagSet) {
	set.BoolVar(&f.lockdown, "no-cross-namespace-refs", true, "Deny a sourceRef into another namespace unless its owner consents.")
	set.StringSliceVar(&f.consent, "consent", []string{consentGrant, consentGlobal},
		"The forms of consent that count, of 'grant' and 'global'. With none, nothing crosses a namespace by consent.")
	set.StringVar(&f.account, "default-reader-account", "", "ServiceAccount whose RBAC narrows the automations that have no serviceAccountName.")
}

// Config checks the flags.
func (f *Flags) Config() (Config, error) {
	config := Config{DefaultAccount: f.account}
	config.UnconsentedSources = !f.lockdown
	for _, form := range f.consent {
		switch form {
		case consentGrant:
			config.Grants = true
		case consentGlobal:
			config.Global = true
		default:
			return Config{}, fmt.Errorf("--consent has %q; use %s, %s, both or nothing", form, consentGrant, consentGlobal)
		}
	}
	if f.account != "" && len(validation.IsDNS1123Subdomain(f.account)) > 0 {
		return Config{}, fmt.Errorf("--default-reader-account %q is not the name of a ServiceAccount", f.account)
	}
	return config, nil
}
