"""Serves the repository in argv[1] with dulwich's web application, on the port in argv[2]."""

import sys
from wsgiref.simple_server import WSGIRequestHandler, make_server

from dulwich.repo import Repo
from dulwich.server import Backend
from dulwich.web import make_wsgi_chain


class OneRepository(Backend):
    def open_repository(self, path: str) -> Repo:
        # A Repo that is kept would not see git pack the refs.
        return Repo(sys.argv[1])


class QuietHandler(WSGIRequestHandler):
    def log_request(self, *args: object) -> None:
        pass


application = make_wsgi_chain(OneRepository())
make_server("127.0.0.1", int(sys.argv[2]), application, handler_class=QuietHandler).serve_forever()
