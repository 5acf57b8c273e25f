"""An OpenAI-compatible server on loopback, whose replies a test dictates."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CUT = object()  # in place of a reply: the connection is closed


def completion(content, **message):
    return 200, {"choices": [{"message": {"role": "assistant", "content": content, **message}}]}, {}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send(404, {}, {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.requests.append(body)
            self.server.keys.add(self.headers["Authorization"])
            number = len(self.server.requests)
        reply = self.server.reply(body["messages"][-1]["content"], number)
        if reply is not CUT:
            self.send(*(completion(reply) if isinstance(reply, str) else reply))

    def send(self, status, body, headers):
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(content)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys, self.lock = [], set(), threading.Lock()
        self.reply = lambda question, number: "positive"  # text, CUT, or a status, a body and headers

    @property
    def questions(self):
        return [request["messages"][-1]["content"] for request in self.requests]


@contextmanager
def mock_server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
