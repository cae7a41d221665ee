package message

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

// refusedFunctions are in Sprig's hermetic set, but are too slow for the limit
// on CPU time, or give a different result each time.
var refusedFunctions = strings.Fields(`bcrypt htpasswd derivePassword encryptAES genPrivateKey buildCustomCert
	genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey`)

var (
	errRefusedFunction = errors.New("not available in commit messages: it is slow or random cryptography")
	errMergedZone      = errors.New("a time zone cannot be merged")
)

// dict is Sprig's type for a map.
type dict = map[string]any

// library returns the functions that templates may call, besides text/template's own.
var library = sync.OnceValue(func() template.FuncMap {
	functions := sprig.HermeticTxtFuncMap()
	for _, name := range refusedFunctions {
		delete(functions, name)
	}
	// Sprig's give a random order, so the same changes would give different messages.
	functions["keys"], functions["values"] = sortedKeys, sortedValues

	for _, name := range []string{"merge", "mergeOverwrite"} {
		merge := functions[name].(func(dict, ...dict) any)
		functions[name] = withCopiedSources(func(into dict, from ...dict) (any, error) { return merge(into, from...), nil })
	}
	for _, name := range []string{"mustMerge", "mustMergeOverwrite"} {
		functions[name] = withCopiedSources(functions[name].(mergeFunc))
	}
	return functions
})

func parseTemplate(source string) (*template.Template, error) {
	parsed, err := template.New(templateName).Funcs(library()).Parse(source)
	if err == nil {
		return parsed, nil
	}
	for _, name := range refusedFunctions {
		if place, found := strings.CutSuffix(err.Error(), fmt.Sprintf("%q not defined", name)); found {
			return nil, fmt.Errorf("%s%q is %w", place, name, errRefusedFunction)
		}
	}
	return nil, err
}

func sortedKeys(dicts ...dict) []string {
	keys := []string{}
	for _, d := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(d))...)
	}
	return keys
}

func sortedValues(d dict) []any {
	values := make([]any, 0, len(d))
	for _, key := range sortedKeys(d) {
		values = append(values, d[key])
	}
	return values
}

type mergeFunc = func(into dict, from ...dict) (any, error)

// withCopiedSources keeps a merge from changing its sources, and from sharing their dicts with its result.
func withCopiedSources(merge mergeFunc) mergeFunc {
	return func(into dict, from ...dict) (_ any, err error) {
		for i := range from {
			if from[i], err = copyDict(from[i]); err != nil {
				return nil, err
			}
		}
		return merge(into, from...)
	}
}

func copyDict(d dict) (_ dict, err error) {
	copied := maps.Clone(d)
	for key, value := range d {
		switch value := value.(type) {
		case dict:
			if copied[key], err = copyDict(value); err != nil {
				return nil, err
			}
		case *time.Location:
			// A merge writes through pointers, so it would change time.Local for later messages.
			return nil, errMergedZone
		}
	}
	return copied, nil
}
