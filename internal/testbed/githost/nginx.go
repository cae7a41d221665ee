package githost

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
error_log stderr crit;
events {}
http {
	access_log off;
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	scgi_temp_path scgi;
	uwsgi_temp_path uwsgi;
	limit_req_zone $http_authorization zone=slow:32k rate=1r/m;
	server {
		listen 127.0.0.1:%d;
		auth_basic_user_file users;
		%s
	}
}
`

// Nginx runs one server block with these directives, and returns its URL. auth_basic takes gitserver's User and
// Password, and the limit_req zone "slow" lets each set of credentials make one request a minute.
func Nginx(t testing.TB, directives string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "users"), []byte(gitserver.User+":{PLAIN}"+gitserver.Password+"\n"), 0o600))
	port := reservePort(t)
	must(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, port, directives), 0o600))
	return serve(t, exec.Command(find(t, "nginx"), "-e", "stderr", "-p", dir, "-c", "nginx.conf"), port)
}
