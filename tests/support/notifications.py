"""An ntfy server and a mail server on loopback, which keep what they are sent."""

import contextlib
import email
import email.policy
import json
import socketserver
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


class _Running:
    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class NtfyServer(_Running, ThreadingHTTPServer):
    """Takes messages as JSON. `statuses` maps a topic to its answer, or to None, which hangs until it is changed."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _NtfyHandler)
        self.statuses, self.tries, self.closed = {}, [], threading.Event()

    def __exit__(self, *_):
        self.closed.set()
        super().__exit__()

    def address(self, topic, login=""):
        return f"ntfy://{login}{'@' * bool(login)}127.0.0.1:{self.server_port}/{topic}?mode=private"

    def messages(self, topic):
        """List what was taken, each with a `title`, a `body` and `headers`."""
        return [one for one in self.tries if one.topic == topic and one.status == 200]


class _NtfyHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, fields = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message = SimpleNamespace(
            topic=fields.get("topic"), title=fields["title"], body=fields["message"], headers=self.headers, status=None
        )
        message.arrived = time.perf_counter()
        server.tries.append(message)
        while (status := server.statuses.get(message.topic, 200)) is None:
            if server.closed.wait(0.01):
                return
        message.status = status
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


class MailServer(_Running, socketserver.ThreadingTCPServer):
    """Speaks enough SMTP to take mail. `mails` has the recipients and the parsed message of each."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _MailHandler)
        self.mails = []

    def address(self, to):
        port = self.server_address[1]
        return f"mailto://127.0.0.1:{port}?smtp=127.0.0.1&mode=insecure&from=room@example.org&to={to}"


class _MailHandler(socketserver.StreamRequestHandler):
    def handle(self):
        recipients = []
        self.wfile.write(b"220 loopback\r\n")
        for line in self.rfile:
            verb = line[:4].upper()
            if verb == b"RCPT":
                recipients.append(line.decode().partition("<")[2].partition(">")[0])
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                content = b"".join(one.removeprefix(b".") for one in iter(self.rfile.readline, b".\r\n"))
                self.server.mails.append((recipients, email.message_from_bytes(content, policy=email.policy.default)))
            self.wfile.write(b"221 bye\r\n" if verb == b"QUIT" else b"250 ok\r\n")


@pytest.fixture
def ntfy():
    with NtfyServer() as server:
        yield server


@pytest.fixture
def mail_server():
    with MailServer() as server:
        yield server
