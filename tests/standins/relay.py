"""A network between us and a loopback server, which tests can cut and throttle."""

import socket
import threading
import time
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self.bytes_down = 0
        self.bytes_per_second = None  # from the server
        self.cuts = 0
        self.cut_after_bytes = None  # once, when this much has come from the server
        self.is_down = False  # new connections are dropped
        self._target = ("127.0.0.1", port)
        self._sockets = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def cut(self):
        self.cuts += 1
        for connection in list(self._sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def go_down(self):
        self.is_down = True
        self.cut()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._accepting.join()
        self.cut()
        for connection in (self._listener, *self._sockets):
            connection.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                if self.is_down:
                    near.close()
                    continue
                self._sockets.append(near)
                self._sockets.append(far := socket.create_connection(self._target))
                for source, sink in ((near, far), (far, near)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(
                        target=self._pump, args=(source, sink, source is far), daemon=True
                    ).start()

    def _pump(self, source, sink, from_server):
        with suppress(OSError):
            while data := source.recv(4096):
                if from_server and self.bytes_per_second:
                    time.sleep(len(data) / self.bytes_per_second)
                sink.sendall(data)
                self.bytes_down += len(data) * from_server
                if self.cut_after_bytes and self.bytes_down >= self.cut_after_bytes:
                    self.cut_after_bytes = None
                    self.cut()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
