package githost

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// Debian's jgit command leaves two of its own libraries off the class path. The options halve the time that Java
// takes to start. A test's path has no quote but those around it.
const jgitShell = `
export PATH='%s' HOME='%s'
export JGIT_CLASSPATH=/usr/share/java/org.eclipse.jgit.lfs.jar:/usr/share/java/org.eclipse.jgit.http.apache.jar:/usr/share/java/httpclient.jar:/usr/share/java/httpcore.jar:/usr/share/java/slf4j-nop.jar
export java_args='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData'
command=${SSH_ORIGINAL_COMMAND#git-}
path=${command#* \'}
exec '%s' "${command%%%% *}" "${path%%\'}"
`

// JGit returns an sshd that answers with JGit's upload-pack and receive-pack.
func JGit(t testing.TB) *gitserver.SSHServer {
	t.Helper()
	home := t.TempDir()
	shell := filepath.Join(home, "jgit-shell")
	must(t, os.WriteFile(shell, fmt.Appendf(nil, jgitShell, os.Getenv("PATH"), home, find(t, "jgit")), 0o600))
	sshd := gitserver.NewSSH(t)
	sshd.Set(fmt.Sprintf("ForceCommand exec sh '%s'", shell))
	return sshd
}
