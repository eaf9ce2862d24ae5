"""A receiver of webhooks on 127.0.0.1, which checks each signature as a customer's would."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


class Receiver(ThreadingHTTPServer):
    """It answers with each of `statuses` in turn, and then with `usual_status`."""

    def __init__(self, statuses=(), usual_status=204):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.statuses, self.usual_status = list(statuses), usual_status
        self.deliveries = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def config(self, folder, project="default"):
        file = folder / "webhooks.toml"
        url = f"http://127.0.0.1:{self.server_port}/hook?key=1"
        file.write_text(f'[[webhook]]\nproject = "{project}"\nurl = "{url}"\nsecret = "{SECRET}"\n')
        return file

    def event_ids(self, name):
        return {one["id"] for one in self.deliveries if one["event"]["data"]["name"] == name}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        event = Webhook(SECRET).verify(
            self.rfile.read(int(self.headers["content-length"])), dict(self.headers)
        )
        status = self.server.statuses.pop(0) if self.server.statuses else self.server.usual_status
        delivery = {"id": self.headers["webhook-id"], "path": self.path, "event": event, "status": status}
        self.server.deliveries.append(delivery)
        self.send_response(status)
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass
