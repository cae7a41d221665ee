package message

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

var ordinaryTemplates = []string{
	"Update images\n\n[ci skip]\n",
	"  space stays \n\n\n",
	`{{/* note */}}a {{- " b " -}} c {{ 1.5 }} {{ 'x' }} {{ 0x10 }} {{ true }} {{ 2i }}`,
	`{{ range $id, $changes := .Changed.Objects }}{{ $id.Kind | lower }}{{ range $changes }} {{ .NewValue }}{{ end }}{{ end }}`,
	`{{ range $i, $c := .Changed.Changes }}{{ if $i }}, {{ end }}{{ $c.Setter | splitList ":" | rest | join "/" }}{{ end }}`,
	`{{ range .Updated.Images }}{{ if contains "web" .String }}{{ continue }}{{ end }}{{ .Policy.Name }}{{ break }}{{ end }}`,
	`{{ range $i := 3 }}{{ $i }}{{ end }}{{ range list }}x{{ else }}none{{ end }}{{ range .Values.absent }}x{{ end }}`,
	`{{ $k := "" }}{{ $v := "" }}{{ range $k, $v = .Values }}{{ end }}{{ $k }}={{ $v }}`,
	`{{ with .Values.absent }}a{{ else with $c := .Values.cluster }}{{ . }}{{ $c }}{{ end }}`,
	`{{ if $n := len .Changed.Changes }}{{ $n }} {{ plural "image" "images" $n }}{{ else if true }}no{{ end }}`,
	`{{ .Values.absent }} {{ .Values.absent | default "dev" }} {{ $x := .Values.absent }}{{ $x }} {{ (dict).a }} {{ first list }}`,
	`{{ eq .Values.cluster "dev" "prod" }} {{ .Values.cluster | ne "a" }} {{ lt 1 (len .Values) }} {{ ge 2.0 (float64 1) }}`,
	`{{ eq .Values.absent "a" }} {{ eq .Values.absent nil }} {{ .Values.absent | eq "a" }} {{ eq (dict "a" 1).a 1 }}`,
	`{{ and .Values.absent (fail "no") }} {{ or .Values.cluster (fail "no") }} {{ not .Values }} {{ or ($x := 1) 2 }}`,
	`{{ index .Values "cluster" }} {{ "cluster" | index .Values }} {{ index .Changed.Changes (sub 2 1) }} {{ index (list (list 1)) 0 0 }}`,
	`{{ define "row" }}- {{ .NewValue }}{{ end }}{{ range .Changed.Changes }}{{ template "row" . }}{{ end }}{{ block "end" $ }}.{{ end }}`,
	`{{ define "down" }}{{ if . }}{{ . }}{{ template "down" (sub . 1) }}{{ end }}{{ end }}{{ template "down" 50 }}`,
	`{{ $all := list }}{{ range .Changed.Objects }}{{ range . }}{{ $all = append $all .NewValue }}{{ end }}{{ end }}{{ uniq $all | sortAlpha }}`,
	`{{ $seen := dict }}{{ range .Changed.Changes }}{{ $_ := set $seen .Setter 1 }}{{ end }}{{ keys $seen | sortAlpha }} {{ unset $seen "apps:web" }}`,
	`{{ printf "%-10s|%5.1f|%q|%[1]s|%*d" "a" 1.25 "b" 4 2 }} {{ print 1 2 "a" nil }} {{ println .AutomationObject }}{{ printf "%d" }}`,
	`{{ html "<a>" }} {{ js "'" }} {{ urlquery "a b" }} {{ quote 1 "a" }} {{ squote "a" }} {{ cat "a" nil 1 }}`,
	`Change-Id: I{{ printf "%s%s" .AutomationObject (toString .Changed.FileChanges) | sha256sum | trunc 40 }}`,
	`{{ regexReplaceAll "^.*/(\\w+):(.*)$" (first .Changed.Changes).NewValue "${1} $2" }} {{ regexFindAll "\\d+" "1.22.3" -1 }}`,
	`{{ regexSplit "" "añb" -1 }} {{ regexMatch "(" "a" }} {{ regexFind "(?i)\\pL+" "1Été" }} {{ regexReplaceAllLiteral "\\Q." "a.b" "$" }}`,
	`{{ (semver "1.2.3-rc.1").IncMinor }} {{ semver "1.0.0" | (semver "2.0.0").Compare }} {{ semverCompare ">=1.2" "1.3.0" }}`,
	`{{ (toDate "2006-01-02" "2024-03-01").Format "Jan 2" }} {{ "2006" | (toDate "2006" "2024").Format }} {{ duration "95" }}`,
	`{{ merge (dict "a" (dict "b" 1)) (dict "a" (dict "b" 2 "c" 3)) | toJson }} {{ mustMergeOverwrite (dict "a" 1) (dict "a" 2) }}`,
	`{{ dig "a" "b" "none" (fromJson "{\"a\":{\"b\":[1]}}") }} {{ deepCopy .Values | toPrettyJson }} {{ omit (dict "a" 1 "b" 2) "a" }}`,
	`{{ slice .Changed.Changes 1 }} {{ chunk 2 (until 5) }} {{ without (list 1 2) 1 }} {{ has 2 (list 2) }} {{ seq 3 }} {{ untilStep 9 0 -3 }}`,
	`{{ repeat 3 "=" }}{{ nindent 2 "a\nb" }} {{ wrapWith 3 "|" "ab cd" }} {{ trimAll "v" "v1v" }} {{ replace "." "-" "1.2" }} {{ (split ":" "a:b")._1 }}`,
	`{{ add 1 2 }} {{ mulf 1.5 2 }} {{ round 1.26 1 }} {{ max 1 "3" }} {{ ternary "a" "b" true }} {{ coalesce "" 0 "c" }} {{ kindOf .Values }}`,
}

var faultyTemplates = []string{
	`{{ .Absent }}`, `{{ fail "stop" }}`, `{{ upper 1 }}`, `{{ upper }}`, `{{ index .Changed.Changes 9 }}`, `{{ div 1 0 }}`,
	`{{ range .Values.cluster }}{{ end }}`, `{{ template "absent" }}`, `{{ eq .Values 1 }}`, `{{ upper .Values.absent }}`,
	`{{ mustFromJson "{" }}`, `{{ regexFindAll "(" "a" 1 }}`, `{{ .Values.cluster 1 }}`, `{{ nil }}`, `{{ lt (len .Values) .Values }}`,
	`{{ .Open`, `{{ end }}`, `{{ absent }}`, `{{ $x }}`, `{{ env "HOME" }}`, `{{ now }}`, `{{ getHostByName "localhost" }}`,
}

func renderUnbounded(source string) (string, error) {
	parsed, err := template.New(templateName).Funcs(sprig.HermeticTxtFuncMap()).Parse(source)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, newTemplateData(mixedCommit().forTemplate()))
	return text.String(), err
}

func TestOutputIsThatOfTextTemplateWithSprig(t *testing.T) {
	for _, source := range ordinaryTemplates {
		want, err := renderUnbounded(source)
		if err != nil {
			t.Fatal(err)
		}
		if got := renderedMessage(t, source, mixedCommit()); got != want {
			t.Errorf("%s\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestErrorsGiveThePlaceAndCauseOfTextTemplate(t *testing.T) {
	for _, source := range faultyTemplates {
		_, want := renderUnbounded("\n" + source)
		_, got := parseAndRender("\n"+source, mixedCommit())
		if got == nil || want == nil {
			t.Errorf("%s: got error %v, want %v", source, got, want)
			continue
		}
		cause := want.Error()[strings.LastIndex(want.Error(), ": "):]
		if text := got.Error(); !strings.HasPrefix(text, "template: commit message:2") || !strings.HasSuffix(text, cause) {
			t.Errorf("%s\n got %v\nwant %v", source, got, want)
		}
	}
}

func TestLongErrorKeepsItsEnds(t *testing.T) {
	_, err := parseAndRender(`{{ fail (print (repeat 50000 "é") "end") }}`, mixedCommit())
	if err == nil || len(err.Error()) > maxErrorBytes+len("...") || !strings.HasSuffix(err.Error(), "éend") {
		t.Errorf("got %v", err)
	}
}

func TestEverySprigFunctionIsOfferedOrRefused(t *testing.T) {
	for name := range maps.Keys(sprig.HermeticTxtFuncMap()) {
		_, err := Parse("{{ " + name + " }}")
		if refused := slices.Contains(refusedFunctions, name); refused && !errors.Is(err, errRefusedFunction) || !refused && err != nil {
			t.Errorf("%s: refused is %t, and the error is %v", name, refused, err)
		}
	}
}

func TestMergeLeavesItsSourcesAlone(t *testing.T) {
	for _, merge := range []string{"merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"} {
		source := `{{ $a := dict "k" (dict "a" 1) }}{{ ` + merge + ` (dict) $a (dict "k" (dict "b" 2)) }} {{ $a }}`
		if got, want := renderedMessage(t, source, mixedCommit()), "map[k:map[a:1 b:2]] map[k:map[a:1]]"; got != want {
			t.Errorf("%s gives %q, want %q", merge, got, want)
		}
	}
}

func TestDataReachesTheTemplateUnchanged(t *testing.T) {
	// The cases share a template, and so a child, which must not carry values over.
	const source = "\xfe{{ toJson .Values }} {{ .Values.a }}"
	for want, values := range map[string]map[string]string{
		"\xfenull <no value>":          nil,
		"\xfe{} <no value>":            {},
		"\xfe{\"a\":\"\"} ":            {"a": ""},
		"\xfe{\"a\":\"\\ufffd\"} \xff": {"a": "\xff"},
	} {
		c := mixedCommit()
		c.Values = values
		if got := renderedMessage(t, source, c); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestKeysAndValuesAreSorted(t *testing.T) {
	got := renderedMessage(t, `{{ $d := dict "c" 1 "a" 2 "d" 3 "b" 4 }}{{ keys $d }}{{ values $d }}`, mixedCommit())
	if want := "[a b c d][2 4 1 3]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBlankOutputGivesTheDefaultMessage(t *testing.T) {
	for _, source := range []string{" \n", `{{ if false }}a{{ end }}`, `{{ define "a" }}a{{ end }}`} {
		if got, want := renderedMessage(t, source, mixedCommit()), renderedMessage(t, "", mixedCommit()); got != want {
			t.Errorf("%q gives %q, want %q", source, got, want)
		}
	}
}

func TestOneTemplateRendersConcurrently(t *testing.T) {
	parsed, err := Parse(`{{ $d := dict }}{{ range $i := 1000 }}{{ $_ := set $d (print $i) 1 }}{{ end }}{{ len $d }}`)
	if err != nil {
		t.Fatal(err)
	}
	var renders sync.WaitGroup
	for range 4 {
		renders.Go(func() {
			if got, err := parsed.Render(mixedCommit()); got != "1000" || err != nil {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	renders.Wait()
}

func BenchmarkRender(b *testing.B) {
	for name, source := range map[string]string{"default": "", "template": ordinaryTemplates[3]} {
		b.Run(name, func(b *testing.B) {
			c := burstCommit(50)
			for b.Loop() {
				if _, err := parseAndRender(source, c); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
