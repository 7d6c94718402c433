"""Plays one of Airflow's services: lets anyone log in, or crashes if a file says so."""

import json
import os
import signal
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Welcome(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.end_headers()
        answer = {
            "access_token": "any",
            "total_entries": int(Path("runs").exists()),
            "version": "3.0.6" if Path("old").exists() else "3.4.1",
        }
        self.wfile.write(json.dumps(answer).encode())

    def do_POST(self):
        self.do_GET()


name = sys.argv[1]
print(f"{name} signs with {os.environ['AIRFLOW__API_AUTH__JWT_SECRET']}.")
if Path(f"{name}.crashes").exists():
    sys.exit("The disk is on fire")
if name == "api-server" and not Path("api-server.hangs").exists():
    HTTPServer(("", 8080), Welcome).serve_forever()
signal.pause()
