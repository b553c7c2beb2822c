"""Which server holds a key, and running a script there. One server is a cluster of one."""

import hashlib
import ssl
from binascii import crc_hqx
from collections.abc import Sequence
from importlib import resources
from typing import Any

import hiredis

from service.store.address import Address, Node
from service.store.config import RedisSettings
from service.store.redis.connection import Argument, Connection, RedisError

_SLOTS = 16384
_ATTEMPTS = 4  # at one script, through redirections and an emptied script cache


class Servers:
    def __init__(self, address: Address, settings: RedisSettings) -> None:
        self._address, self._settings = address, settings
        self._tls = _tls_context(settings) if address.tls else None
        self._scripts = _read_scripts()
        self._seeds = list(address.nodes)
        self._owners: list[Node] = [address.nodes[0]] * _SLOTS
        self._connections: dict[Node, Connection] = {}
        self._sentinel: Connection | None = None
        self._probe_keys = [f"{settings.prefix}:probe"]

    def masters(self) -> list[Connection]:
        return [self._connection(node) for node in dict.fromkeys(self._owners)]

    async def run(self, script: str, keys: Sequence[str], *arguments: Argument) -> Any:
        """Run lua/`script`.lua, whose keys must share a hash tag."""
        source, sha = self._scripts[script]
        slot = _slot(keys[0])
        command, node, asking = ("EVALSHA", sha), self._owners[slot], False
        for _ in range(_ATTEMPTS):
            connection = self._connection(node)
            if asking:
                connection.prepare("ASKING")
            reply = await connection.send(*command, len(keys), *keys, *arguments)
            if not isinstance(reply, hiredis.ReplyError):
                return reply
            code, _, rest = str(reply).partition(" ")
            if code == "NOSCRIPT":
                command = ("EVAL", source)
            elif code in ("MOVED", "ASK") and self._address.kind == "cluster":
                host, _, port = rest.partition(" ")[2].rpartition(":")
                node, asking = (host or node[0], int(port)), code == "ASK"
                if not asking:
                    self._owners[slot] = node
            else:
                break
        raise connection.refusal(reply)

    async def probe(self) -> None:
        """Write to every master, since one that is full or demoted still answers PING."""
        try:
            for key in self._probe_keys:
                await self.run("probe", [key])
        except RedisError:
            self._next_seed()  # the one that led here may be out of date
            raise

    async def discover(self) -> None:
        """Find the masters afresh, and let go of connections that failed or lead elsewhere."""
        self._connections = {n: c for n, c in self._connections.items() if not c.failure}
        ask = {
            "single": self._ask_single,
            "sentinel": self._ask_sentinel,
            "cluster": self._ask_cluster,
        }[self._address.kind]
        for left in reversed(range(len(self._seeds))):
            try:
                await ask(self._seeds[0])
                break
            except RedisError:
                self._next_seed()
                if not left:
                    raise
        for node in self._connections.keys() - set(self._owners):
            self._connections.pop(node).close()

    async def moved(self) -> bool:
        """Whether the Sentinels now name another master, though ours may still take writes."""
        if self._address.kind != "sentinel":
            return False
        try:
            return await self._named_master(self._seeds[0]) != self._owners[0]
        except RedisError:  # a master serves well enough without its Sentinels
            self._next_seed()
            return False

    def close(self) -> None:
        for connection in (*self._connections.values(), self._sentinel):
            if connection:
                connection.close()

    def _next_seed(self) -> None:
        self._seeds.append(self._seeds.pop(0))
        if self._sentinel:
            self._sentinel.close()

    async def _ask_single(self, node: Node) -> None:
        """Refuse one node of a cluster, which would pass the probe and fail on other keys."""
        connection = self._connection(node)
        ranges = await connection.send("CLUSTER", "SLOTS")
        if isinstance(ranges, list) and len({tuple(row[2][:2]) for row in ranges}) > 1:
            raise connection.refusal(hiredis.ReplyError("MOVED"))

    async def _ask_sentinel(self, node: Node) -> None:
        self._owners = [await self._named_master(node)] * _SLOTS

    async def _named_master(self, node: Node) -> Node:
        if self._sentinel is None or self._sentinel.failure:
            self._sentinel = Connection(node, self._tls, self._settings.timeout)
            own = self._settings.sentinel_password
            if login := [own.get_secret_value()] if own else self._login():
                # Sentinels often ask for no password where their servers do.
                self._sentinel.prepare("AUTH", *login, required=bool(own))
        sentinel, name = self._sentinel, self._address.master
        if found := await sentinel.ask("SENTINEL", "get-master-addr-by-name", name):
            return found[0].decode(), int(found[1])
        raise RedisError("reply", f"{sentinel.name} is a Sentinel, but not of {name!r}")

    async def _ask_cluster(self, seed: Node) -> None:
        owners = [seed] * _SLOTS
        ranges = await self._connection(seed).ask("CLUSTER", "SLOTS")
        for first, last, (host, port, *_), *_ in ranges:
            node = (host.decode() if host else seed[0], port)
            owners[first : last + 1] = [node] * (last + 1 - first)
        masters = dict.fromkeys(owners)
        self._owners = owners
        known = {*masters, *self._address.nodes, seed}
        self._seeds = [node for node in dict.fromkeys([*self._seeds, *masters]) if node in known]
        keys: dict[Node, str] = {}
        for tag in range(_SLOTS):
            key = f"{self._settings.prefix}:probe:{{{tag}}}"
            keys.setdefault(owners[_slot(key)], key)
            if len(keys) == len(masters):
                break
        self._probe_keys = list(keys.values())

    def _connection(self, node: Node) -> Connection:
        if connection := self._connections.get(node):
            return connection
        connection = self._connections[node] = Connection(node, self._tls, self._settings.timeout)
        if login := self._login():
            connection.prepare("AUTH", *login)
        if self._address.db:
            connection.prepare("SELECT", self._address.db)
        for source, _ in self._scripts.values():
            connection.prepare("SCRIPT", "LOAD", source, required=False)
        return connection

    def _login(self) -> list[str]:
        user, password = self._address.username, self._address.password
        if not password and self._settings.password:
            password = self._settings.password.get_secret_value()
        return [user, password] if user else [password] if password else []


def _slot(key: str) -> int:
    tag = key.partition("{")[2].partition("}")[0]
    return crc_hqx((tag or key).encode(), 0) % _SLOTS


def _read_scripts() -> dict[str, tuple[str, str]]:
    """Each script's source and digest. A file named with an underscore is included by others."""
    folder = resources.files(__package__) / "lua"
    files = {f.name[:-4]: f.read_text("utf-8") for f in folder.iterdir() if f.name.endswith(".lua")}
    parts = {name: files.pop(name) for name in list(files) if name.startswith("_")}
    scripts = {}
    for name, source in files.items():
        for part, text in parts.items():
            source = source.replace(f"--include {part}\n", text)
        scripts[name] = source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
    return scripts


def _tls_context(settings: RedisSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        names = "SLUICE_REDIS__CA_FILE, __CERT_FILE or __KEY_FILE"
        raise ValueError(f"{names} is not a readable, unencrypted PEM file: {error}") from None
    return context
