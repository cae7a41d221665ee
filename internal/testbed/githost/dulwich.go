package githost

import (
	_ "embed"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

//go:embed dulwich_server.py
var dulwichServer string

// Dulwich serves one repository over HTTP, to anyone, and returns its URL.
func Dulwich(t testing.TB, dir string) string {
	t.Helper()
	// The first python3 on PATH may lack the module. The one that runs dulwich's own command has it.
	script, err := os.ReadFile(find(t, "dulwich"))
	must(t, err)
	shebang, _, _ := strings.Cut(strings.TrimPrefix(string(script), "#!"), "\n")
	port := reservePort(t)
	python := append(strings.Fields(shebang), "-c", dulwichServer, dir, strconv.Itoa(port))
	return serve(t, exec.Command(python[0], python[1:]...), port)
}
